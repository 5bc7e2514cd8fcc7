package rewrite

import (
	"bytes"
	"regexp"
	"strings"

	"evamcp.dev/operator/runtime/wire"
)

// The keys under which a server written for EVA hands out links (rules F2 and F3).
const (
	downloadKey = "downloadUrl"
	uploadKey   = "uploadUrl"
)

// Resealer returns our link in place of an upstream's, or the link itself if it is not the upstream's own.
type Resealer func(link string, upload bool) string

// HasLinks is a quick test of whether Links could change a result.
func HasLinks(result []byte) bool {
	// The search starts at the rarest letter that the keys share.
	return bytes.Contains(result, []byte("Url")) && bytes.Contains(result, []byte("loadUrl"))
}

// address matches a URL in prose, but not the punctuation after it.
const address = `https?://[^\s"'<>` + "`" + `\\]*[^\s"'<>` + "`" + `\\.,;:!?)\]}*»]`

var (
	anyAddress      = regexp.MustCompile(address)
	labelledAddress = regexp.MustCompile(`(` + downloadKey + `|` + uploadKey + `)[\s"'*:=(<\]` + "`" + `]{1,8}(` + address + `)`)
)

// Links replaces each downloadUrl and uploadUrl in a result, and then wherever else the same link stands (rule S17).
func Links(result []byte, reseal Resealer) []byte {
	ours := map[string]string{}
	note := func(key, link string) {
		if _, known := ours[link]; !known {
			ours[link] = reseal(link, key == uploadKey)
		}
	}
	deepTexts(result, func(key, text string) string {
		if key == downloadKey || key == uploadKey {
			note(key, text)
		} else if strings.Contains(text, "loadUrl") {
			for _, match := range labelledAddress.FindAllStringSubmatch(text, -1) {
				note(match[1], match[2])
			}
		}
		return text
	})
	replace := func(text string) string {
		if link, known := ours[text]; known {
			return link
		}
		return text
	}
	return deepTexts(result, func(_, text string) string {
		if link := replace(text); link != text || len(ours) == 0 || !strings.Contains(text, "://") {
			return link
		}
		return anyAddress.ReplaceAllStringFunc(text, replace)
	})
}

// deepTexts is texts, and also goes into strings that are JSON themselves, as a text block often is.
func deepTexts(raw []byte, edit func(key, text string) string) []byte {
	edited, _ := texts(raw, "", func(key, text string) string {
		inner := strings.TrimSpace(text)
		if !strings.HasPrefix(inner, "{") && !strings.HasPrefix(inner, "[") || wire.Check([]byte(inner)) != nil {
			return edit(key, text)
		}
		if edited := string(deepTexts([]byte(inner), edit)); edited != inner {
			return edited
		}
		return text
	})
	return edited
}
