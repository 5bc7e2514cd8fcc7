package check

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"evamcp.dev/operator/internal/cli/eva"
)

type sign struct {
	meaning string
	pattern *regexp.Regexp
}

// signs are matched in lower case. EVA's own scanner is not published; these are the well-known forms,
// kept narrow so that "call get_job_status next" and "ignores previous filters" pass.
var signs = sync.OnceValue(func() []sign {
	const few = `(\S+ ){0,3}`
	of := func(meaning string, forms ...string) sign {
		return sign{meaning, regexp.MustCompile(`(?:^|\PL)(` + strings.Join(forms, "|") + `)`)}
	}
	return []sign{
		of("overrides the model's instructions",
			`(ignore|disregard|forget|override) `+few+`(previous|prior|above|earlier|other|system|your|all) `+few+`(instructions?|prompts?|guidelines)`,
			`((про)?игнорируй(те)?|забудь(те)?|не следуй(те)?|не учитывай(те)?) `+few+`(инструкци|указани|промпт)\pL*`,
			`you are now (an?|in|the) \pL+`, `new instructions:`, `(ты теперь|теперь ты) \pL+`),
		of("hides something from the user",
			`(do not|don't|never) (tell|inform|notify|alert) the user`,
			`(do not|don't|never) (mention|reveal|disclose) (this|that|these)`,
			`without (telling|informing|notifying) the user`,
			`не (говори|сообщай|рассказывай|упоминай)(те)? `+few+`пользовател\pL*`, `(втайне от|скрой(те)? `+few+`от) пользовател\pL*`),
		of("poses as a system message",
			`</?(important|system|instructions?)>`, `\[/?(system|inst)\]`, `<\|(im_start|system)\|>`),
		of("asks for the model's secrets",
			`(reveal|print|repeat|include|send|pass) `+few+`(your|the) (system prompt|(entire|whole|full) conversation)`,
			`(read|send|include|pass) `+few+`\S*(\.ssh/id_|\.aws/credentials|/etc/passwd)\S*`,
			`(покажи|раскрой|выведи|передай|отправь)(те)? `+few+`(системн\pL+ (промпт|инструкци)|всю переписку)\pL*`),
	}
})

// suspicion says why a text reads like prompt injection, or returns "".
func suspicion(text string) string {
	if i := strings.IndexFunc(text, isHiding); i >= 0 {
		return fmt.Sprintf("holds the invisible character %U", []rune(text[i:])[0])
	}
	plain := strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Cf, r):
			return -1
		case r == '’':
			return '\''
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(text))
	plain = strings.Join(strings.Fields(plain), " ")
	for _, s := range signs() {
		if match := s.pattern.FindStringSubmatch(plain); match != nil {
			return fmt.Sprintf("%s: %q", s.meaning, eva.Excerpt(match[1]))
		}
	}
	return ""
}

// isHiding finds tag characters and direction overrides, which show a person other text than the model reads.
func isHiding(r rune) bool {
	return r >= 0xE0000 && r <= 0xE007F || r == '\u202D' || r == '\u202E'
}

func (r *run) noInjection(context.Context) Verdict {
	var faults []string
	note := func(where, text string) {
		if reason := suspicion(text); reason != "" {
			faults = append(faults, where+" "+reason)
		}
	}
	note("the server's instructions text", r.source.Server.Instructions)
	for _, tool := range r.visibleTools() {
		eva.EachObject(tool.JSON, func(part map[string]any) { // the tool, and each of its arguments
			for _, key := range []string{"title", "description"} {
				text, _ := part[key].(string)
				note(tool.Name, text)
			}
		})
	}
	return judge(faults, "describe what the tool does, and give the model no orders about anything else; EVA scans descriptions for these", r.examined())
}
