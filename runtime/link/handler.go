package link

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"evamcp.dev/operator/runtime/layout"
	"evamcp.dev/operator/runtime/tenant"
)

var methods = map[Direction][]string{
	Uploading:   {http.MethodPost, http.MethodPut},
	Downloading: {http.MethodGet, http.MethodHead},
}

// ServeHTTP serves a link. The path may still have the server's prefix.
func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	direction, token := route(r.URL.Path)
	granted, t, err := s.admit(w, r, direction, token)
	if err == nil && granted.remote.Home != "" && granted.remote.Home != s.Peers.Self() {
		if err = s.forward(w, r, granted.remote.Home); err == nil {
			return
		}
	}
	if err != nil {
		s.turnAway(w, r, err)
		return
	}
	s.transfer(w, r, t, direction, func(x *transfer) error {
		switch {
		case granted.remote.URL != "":
			return s.relay(x, granted, direction)
		case direction == Uploading:
			return s.upload(x, granted)
		}
		file, err := s.Store.Find(x.ctx, tenant.Alone(t), granted.file.ID)
		if err != nil {
			return err
		}
		return s.send(x, file)
	})
}

// forward only keeps a long upload's connection alive. The other replica watches and records the transfer.
func (s *Service) forward(w http.ResponseWriter, r *http.Request, home string) error {
	x := s.newTransfer(r.Context(), w, r, nil)
	defer x.end()
	forwarded := r.WithContext(r.Context())
	forwarded.Body = io.NopCloser(x)
	if s.Peers.Forward(w, forwarded, home) != nil {
		return errHomeGone
	}
	return nil
}

// route ignores what follows the token: a download's name is there for clients that save by it.
func route(path string) (Direction, string) {
	direction := Downloading
	_, rest, found := strings.Cut(path, layout.DownloadsPath)
	if !found {
		direction = Uploading
		_, rest, _ = strings.Cut(path, layout.UploadsPath)
	}
	token, _, _ := strings.Cut(rest, "/")
	return direction, token
}

func (s *Service) admit(w http.ResponseWriter, r *http.Request, direction Direction, token string) (*grant, *tenant.Tenant, error) {
	granted, valid := openGrant(s.Ring, direction, token)
	if !valid {
		return nil, nil, errInvalid
	}
	t := s.Tenants.Current().ByUID(granted.owner)
	switch allowed := methods[direction]; {
	case t == nil:
		return nil, nil, errRevoked
	case !time.Now().Before(granted.expires):
		return nil, nil, errExpired
	case !slices.Contains(allowed, r.Method):
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		return nil, nil, &refusal{http.StatusMethodNotAllowed, "method", "this link is for one " + string(direction) + "; use " + allowed[0]}
	}
	return granted, t, nil
}
