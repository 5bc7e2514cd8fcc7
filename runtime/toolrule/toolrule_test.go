package toolrule

import (
	"strings"
	"testing"
)

func TestS14_WholeNamesMatchInAnySpelling(t *testing.T) {
	for kind, names := range map[Kind]string{
		Tenant:      "tenant tenant_id tenantId TENANT-IDS X-Eva-Tenant-Id eva.tenant.id",
		Credential:  "token apiKey api_key API-KEY accessToken password client_secret Authorization Пароль",
		FileContent: "base64 file_base64 contentBase64 base64Data file_content fileBytes",
		"":          "pageToken max_tokens next_page_token tenant_name_filter key content file fileId period secretary tokens",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := Classify(name); got != kind {
				t.Errorf("Classify(%q) = %q, want %q", name, got, kind)
			}
		}
	}
}

func TestR1_F1_SchemasAreCheckedAtEveryDepth(t *testing.T) {
	for _, test := range []struct{ name, schema, exempt, want string }{
		{"business fields pass", `{"properties":{"period":{"type":"string"},"pageToken":{}}}`, "", ""},
		{"a tenant", `{"properties":{"tenant_id":{}}}`, "", "R1 properties.tenant_id"},
		{"an exempt name", `{"properties":{"token":{},"password":{}}}`, "token", "R1 properties.password"},
		{"nested in a list", `{"properties":{"rows":{"items":{"properties":{"apiKey":{}}}}}}`, "", "R1 properties.rows.items.properties.apiKey"},
		{"in an alternative", `{"oneOf":[{},{"properties":{"token":{}}}]}`, "", "R1 oneOf[1].properties.token"},
		{"behind a recursive reference", `{"properties":{"a":{"$ref":"#/$defs/n"}},"$defs":{"n":{"properties":{"next":{"$ref":"#/$defs/n"},"secret":{}}}}}`, "", "R1 $defs.n.properties.secret"},
		{"an unused definition", `{"$defs":{"n":{"properties":{"secret":{}}}}}`, "", ""},
		{"base64 under any name", `{"properties":{"scan":{"type":"string","contentEncoding":"base64"}}}`, "", "F1 properties.scan"},
		{"optional binary", `{"properties":{"scan":{"anyOf":[{"format":"binary"},{"type":"null"}]}}}`, "", "F1 properties.scan.anyOf[0]"},
		{"a switch carries nothing", `{"properties":{"as_base64":{"type":"boolean"}}}`, "", ""},
		{"data that looks like a schema", `{"properties":{"q":{"default":{"properties":{"token":{}}}}}}`, "", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			var got []string
			for _, violation := range Check([]byte(test.schema), test.exempt) {
				got = append(got, violation.Kind.Rule()+" "+violation.Path)
			}
			if strings.Join(got, ", ") != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestS16_EVAsOwnNamesAreReserved(t *testing.T) {
	for name, want := range map[string]bool{"download_url": true, "upload_url": true, Catalog: true, "create_upload": false} {
		if got := Reserved(name) != ""; got != want {
			t.Errorf("Reserved(%q) = %v", name, got)
		}
	}
}

func FuzzCheck(f *testing.F) {
	f.Add(`{"$ref":"#/$defs/a","$defs":{"a":{"allOf":[{"$ref":"#/$defs/a"}],"properties":{"token":{}}}}}`)
	f.Fuzz(func(t *testing.T, schema string) {
		for _, violation := range Check([]byte(schema), "token") {
			if violation.Name == "token" || violation.Kind == "" {
				t.Errorf("reported %+v", violation)
			}
		}
	})
}
