package filestore

import (
	"mime"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

var names = map[string]string{
	"Отчёт за 2026 г.xlsx":              "Отчёт за 2026 г.xlsx",
	`C:\Users\Иван\скан.png`:            "скан.png",
	"../../etc/passwd":                  "passwd",
	"folder/":                           "folder",
	"..":                                "file",
	"":                                  "file",
	" \t":                               "file",
	"--output=x":                        "_-output=x",
	" -rf":                              "_rf",
	"a\r\nSet-Cookie: b\x00":            "a  Set-Cookie: b",
	"счёт\u202Efdp.exe":                 "счётfdp.exe",
	"мои\u0306.txt":                     "мой.txt",
	`"a";b.txt`:                         `"a";b.txt`,
	"\xcf\xf0.txt":                      "\uFFFD\uFFFD.txt",
	strings.Repeat("я", 200) + ".docx":  strings.Repeat("я", 117) + ".docx",
	"a." + strings.Repeat("b", 300):     "a." + strings.Repeat("b", 238),
	strings.Repeat(".", 300) + "hidden": strings.Repeat(".", 234) + "hidden",
}

func TestCleanName(t *testing.T) {
	for name, want := range names {
		if got := CleanName(name); got != want {
			t.Errorf("CleanName(%q) = %q, want %q", name, got, want)
		}
	}
}

func FuzzCleanName(f *testing.F) {
	for name := range names {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		clean := CleanName(name)
		if len(clean) > maxNameBytes || !utf8.ValidString(clean) || strings.Trim(clean, ".") == "" || clean[0] == '-' ||
			strings.ContainsAny(clean, `/\`) || strings.ContainsFunc(clean, unicode.IsControl) || CleanName(clean) != clean {
			t.Fatalf("CleanName(%q) = %q", name, clean)
		}
		if _, parameters, err := mime.ParseMediaType(Disposition(clean)); err != nil || parameters["filename"] != clean {
			t.Fatalf("%q came out of its header as %q, %v", clean, parameters["filename"], err)
		}
	})
}

func TestMediaType(t *testing.T) {
	for _, test := range []struct{ declared, name, want string }{
		{"text/csv; charset=windows-1251", "a.bin", "text/csv; charset=windows-1251"},
		{"application/octet-stream", "СКАН.PDF", "application/pdf"},
		{"", "a.html", "text/html"},
		{"text/html\r\nX: y", "a", fallbackType},
		{"word", "a", fallbackType},
	} {
		if got := mediaType(test.declared, test.name); got != test.want {
			t.Errorf("mediaType(%q, %q) = %q, want %q", test.declared, test.name, got, test.want)
		}
	}
}
