package openapi

import (
	"cmp"
	"html"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxName is the longest name of a tool or an argument that common model APIs take, less room for a number.
const maxName = 60

// names hands out each name once.
type names map[string]int

func newNames(taken ...string) names {
	made := names{}
	for _, name := range taken {
		made[name] = 1
	}
	return made
}

func (n names) claim(wanted string) string {
	name := wanted
	for n[name] > 0 {
		n[wanted]++
		name = wanted + "_" + strconv.Itoa(n[wanted])
	}
	n[name] = 1
	return name
}

// latin spells the letters а to я.
var latin = strings.Split("a,b,v,g,d,e,zh,z,i,y,k,l,m,n,o,p,r,s,t,u,f,kh,ts,ch,sh,shch,,y,,e,yu,ya", ",")

var wordStart = regexp.MustCompile(`([\p{Ll}\d])(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll}{2})`)

// words splits a name of any spelling into lower-case Latin words.
func words(name string) []string {
	var spelt strings.Builder
	for _, r := range strings.ToLower(wordStart.ReplaceAllString(norm.NFKC.String(name), "$1$3 $2$4")) {
		switch {
		case r >= 'а' && r <= 'я':
			spelt.WriteString(latin[r-'а'])
		case r == 'ё':
			spelt.WriteByte('e')
		case r >= 'a' && r <= 'z', r >= '0' && r <= '9':
			spelt.WriteRune(r)
		default:
			spelt.WriteByte(' ')
		}
	}
	return strings.Fields(spelt.String())
}

func joinWords(name, separator string, most int) string {
	joined := strings.Join(words(name), separator)
	if len(joined) <= most {
		return joined
	}
	if end := strings.LastIndex(joined[:most+1], separator); end > 0 {
		return joined[:end]
	}
	return joined[:most]
}

var notInFastAPINames = regexp.MustCompile(`[^\pL\d_]`)

func toolName(o *Operation) string {
	// FastAPI appends the path and the method to a function's name.
	id := strings.TrimSuffix(o.ID, notInFastAPINames.ReplaceAllString(o.Path, "_")+"_"+strings.ToLower(o.Method))
	return cmp.Or(joinWords(id, "_", maxName), joinWords(o.Method+" "+strings.ReplaceAll(o.Path, "{", " by "), "_", maxName))
}

// resourceName is a DNS label with room for the suffixes of the tenant and its Secret.
func resourceName(title string) string {
	const longest = 40
	name := joinWords(strings.ToLower(title), "-", longest)
	if name == "" || unicode.IsDigit(rune(name[0])) {
		name = strings.TrimSuffix("api-"+name, "-")
	}
	return name
}

// valueName is the name of a tenant's value, such as tenantId for X-Tenant-ID.
func valueName(name string) string {
	parts := strings.Fields(strings.TrimPrefix(joinWords(name, " ", maxName), "x "))
	if len(parts) == 0 || unicode.IsDigit(rune(parts[0][0])) {
		parts = append([]string{"value"}, parts...)
	}
	for i := 1; i < len(parts); i++ {
		parts[i] = strings.ToUpper(parts[i][:1]) + parts[i][1:]
	}
	return strings.Join(parts, "")
}

var notInNames = regexp.MustCompile(`[^\pL\d_]+`)

// argumentName keeps the API's own spelling where an expression can name it.
func argumentName(name string) string {
	name = cmp.Or(strings.Trim(notInNames.ReplaceAllString(name, "_"), "_"), "value")
	if name[0] >= '0' && name[0] <= '9' {
		name = "_" + name
	}
	return strings.ToValidUTF8(name[:min(len(name), 2*maxName)], "")
}

var (
	markdownLink = regexp.MustCompile(`\[([^\]]*)\]\([^)]*\)`)
	htmlTag      = regexp.MustCompile(`(?i)</?(p|br|b|i|em|strong|code|ul|ol|li|div|span|a)(\s[^>]*)?/?>`)
)

// plain makes prose one line, without the links and markup that a model has no use for.
func plain(prose string) string {
	const longest = 4000
	prose = strings.ToValidUTF8(prose[:min(len(prose), longest)], "")
	if strings.ContainsAny(prose, "[<") {
		prose = htmlTag.ReplaceAllString(markdownLink.ReplaceAllString(prose, "$1"), " ")
	}
	return oneLine(html.UnescapeString(prose))
}

func oneLine(prose string) string {
	return strings.Join(strings.FieldsFunc(prose, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == '\uFEFF' || r == '\uFFFE' || r == '\uFFFF'
	}), " ")
}

// shorten cuts prose to about so many characters, at the end of a sentence if it can.
func shorten(prose string, most int) string {
	if utf8.RuneCountInString(prose) <= most {
		return prose
	}
	start := string([]rune(prose)[:most])
	if end := strings.LastIndex(start, ". "); end > 0 {
		return start[:end+1]
	}
	if end := strings.LastIndex(start, " "); end > 0 {
		return start[:end] + "…"
	}
	return start
}

// sentences joins the parts that are not empty.
func sentences(parts ...string) (joined string) {
	for _, part := range parts {
		if part == "" {
			continue
		}
		if last, _ := utf8.DecodeLastRuneInString(joined); joined != "" && !strings.ContainsRune(".!?:…", last) {
			joined += "."
		}
		joined = strings.TrimSpace(joined + " " + part)
	}
	return joined
}

// literal keeps a document's text from being read as an expression.
func literal(value string) string { return strings.ReplaceAll(value, "${", "$${") }
