package snapshot

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Value is a value of a tenant or of the server.
type Value struct {
	Text string `json:"text"`
	// Secret is true if the text came from a Secret, and must be masked wherever we report anything.
	Secret bool `json:"secret,omitempty"`
	// Unreadable is true for an optional value whose source cannot be read. Unlike an absent one, it gets no fallback.
	Unreadable bool `json:"unreadable,omitempty"`
}

// Values are values by name.
type Values map[string]Value

// Secrets returns the texts that came from Secrets.
func (v Values) Secrets() []string {
	var secrets []string
	for _, value := range v {
		if value.Secret {
			secrets = append(secrets, value.Text)
		}
	}
	return secrets
}

// Masked is what stands in place of a secret.
const Masked = "[secret]"

// NewMasker returns a replacer that hides each secret, also in the encodings in which errors tend to echo it.
func NewMasker(secrets ...string) *strings.Replacer {
	var forms []string
	for _, secret := range secrets {
		if secret = strings.TrimSpace(secret); secret != "" {
			forms = append(forms, encodedForms(secret)...)
		}
	}
	// Longest first, so that a secret which starts with another is hidden whole.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var pairs []string
	for _, form := range slices.Compact(forms) {
		pairs = append(pairs, form, Masked)
	}
	return strings.NewReplacer(pairs...)
}

func encodedForms(secret string) []string {
	inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	query := url.QueryEscape(secret)
	forms := []string{
		secret, query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(secret),
		inner(strconv.Quote(secret)), inner(strconv.QuoteToASCII(secret)), strings.ReplaceAll(secret, "/", `\/`),
		base64.RawStdEncoding.EncodeToString([]byte(secret)),
	}
	if quoted, err := json.Marshal(secret); err == nil {
		forms = append(forms, inner(string(quoted)))
	}
	// A log shows a key of several lines one line at a time.
	const shortestLine = 16
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); len(line) >= shortestLine {
			forms = append(forms, line)
		}
	}
	return forms
}
