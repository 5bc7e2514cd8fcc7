package eva

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"evamcp.dev/operator/runtime/wire"
)

// Tenant is one entry of a catalog.
type Tenant struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// IsDefault is nil if the entry does not say.
	IsDefault *bool `json:"isDefault,omitempty"`
}

// Catalog calls list_eva_tenants, and reads its result with the exact names and types of rule T4.
func (s *Session) Catalog(ctx context.Context) ([]Tenant, error) {
	result, err := s.Call(ctx, wire.CatalogTool, nil)
	if err != nil {
		return nil, err
	}
	payloads := result.Payloads()
	if len(payloads) == 0 {
		return nil, fmt.Errorf("the result is not a JSON object: %s", Excerpt(result.Text()))
	}
	var catalog []Tenant
	for _, payload := range payloads { // EVA may read any of them
		if catalog, err = readCatalog(payload); err != nil {
			return nil, err
		}
	}
	return catalog, nil
}

// object matches names exactly, which decoding into a struct does not.
type object map[string]json.RawMessage

func (o object) text(name string) (text string) {
	_ = json.Unmarshal(o[name], &text) // anything but a string counts as absent
	return text
}

func readCatalog(payload json.RawMessage) ([]Tenant, error) {
	var root object
	var entries []object
	if json.Unmarshal(payload, &root) != nil || json.Unmarshal(root["tenants"], &entries) != nil {
		return nil, fmt.Errorf(`the result has no "tenants" list of objects: %s`, Excerpt(string(payload)))
	}
	if len(entries) == 0 {
		return nil, errors.New("the list of tenants is empty")
	}
	catalog := make([]Tenant, len(entries))
	for i, entry := range entries {
		catalog[i] = Tenant{ID: entry.text("id"), Name: entry.text("name")}
		switch flag := string(entry["isDefault"]); {
		case catalog[i].ID == "":
			return nil, fmt.Errorf(`tenants[%d] has no "id" string`, i)
		case catalog[i].Name == "":
			return nil, fmt.Errorf(`tenant %q has no "name" string`, catalog[i].ID)
		case flag == "true" || flag == "false":
			catalog[i].IsDefault = new(flag == "true")
		}
	}
	return catalog, nil
}
