package filestore

import (
	"mime"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const (
	// maxNameBytes leaves room, in a file system's 255, for the suffix that a program adds.
	maxNameBytes      = 240
	maxExtensionBytes = 16
	maxTypeBytes      = 255
	fallbackName      = "file"
	fallbackType      = "application/octet-stream"
)

// emptyTypes are what clients, S3 and curl call a body of which they know nothing.
var emptyTypes = []string{fallbackType, "binary/octet-stream", "application/x-www-form-urlencoded"}

// CleanName reduces a name to its last element, and makes it safe in a directory,
// a header and a command line. A clean name comes back unchanged.
func CleanName(name string) string {
	name = strings.TrimRight(name, `/\`)
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	name = strings.TrimSpace(norm.NFC.String(strings.Map(printable, name)))
	if len(name) > maxNameBytes {
		extension := path.Ext(name)
		if len(extension) > maxExtensionBytes {
			extension = ""
		}
		name = strings.TrimSpace(strings.ToValidUTF8(name[:maxNameBytes-len(extension)], "")) + extension
	}
	if strings.Trim(name, ".") == "" {
		return fallbackName
	}
	if rest, isFlag := strings.CutPrefix(name, "-"); isFlag {
		return "_" + rest
	}
	return name
}

// printable drops the marks that reverse text, with which an .exe can pass for a .pdf.
func printable(r rune) rune {
	switch {
	case unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp):
		return ' '
	case unicode.Is(unicode.Bidi_Control, r), r == '\uFEFF':
		return -1
	}
	return r
}

// mediaType prefers what the sender declared, if that says anything, to the name's extension.
func mediaType(declared, name string) string {
	kind, parameters, err := mime.ParseMediaType(declared)
	if err == nil && len(declared) <= maxTypeBytes && strings.Contains(kind, "/") &&
		!slices.Contains(emptyTypes, kind) {
		return mime.FormatMediaType(kind, parameters)
	}
	// An extension says nothing of the charset, which the table takes to be UTF-8.
	if kind, _, err = mime.ParseMediaType(mime.TypeByExtension(path.Ext(name))); err == nil {
		return kind
	}
	return fallbackType
}

// Disposition is the Content-Disposition of a download.
func Disposition(name string) string {
	return mime.FormatMediaType("attachment", map[string]string{"filename": name})
}
