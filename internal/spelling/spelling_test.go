package spelling

import "testing"

func TestClosestFindsSlipsAndNothingElse(t *testing.T) {
	known := []string{"baseUrl", "description", "name", "path", "id", "tools", "период"}
	for typed, want := range map[string]string{
		"base_url": "baseUrl", "baseURL": "baseUrl", "descriptionn": "description", "ptah": "path", "tool": "tools", "пероид": "период",
		"timeout": "", "x": "", "host": "", "": "",
	} {
		if got := Closest(typed, known); got != want {
			t.Errorf("Closest(%q) = %q, want %q", typed, got, want)
		}
	}
}
