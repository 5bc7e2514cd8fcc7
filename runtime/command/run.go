package command

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"evamcp.dev/operator/runtime/expr"
)

// endOfFlags makes a program read what follows as plain arguments.
const endOfFlags = "--"

// item is one entry of run.
type item struct {
	index  int
	source string
	text   *expr.Text
	uses   expr.Uses
	// enums are the texts that the schema offers for the arguments that the item names.
	enums []string
	// afterFlags is true behind a "--", and script for the text that a shell is to run.
	afterFlags, script bool
	// flag is the one before the item, if more items follow: it might take the next one were this left out.
	flag string
}

func (it *item) fromModel() bool { return it.uses.AnyArg || len(it.uses.Args)+len(it.uses.Files) > 0 }

var (
	shells     = []string{"sh", "ash", "bash", "dash", "ksh", "zsh"}
	scriptFlag = regexp.MustCompile(`^-[a-zA-Z]*c[a-zA-Z]*$`)
	bareFlag   = regexp.MustCompile(`^--?[\w][\w-]*$`)
	// shellWord is text that a shell takes as it is, in or out of quotes.
	shellWord = regexp.MustCompile(`^[\p{L}\p{M}\p{N}_./:=+,@%-]*$`)
)

func compileRun(c expr.Compiler, run []string, schema []byte) []item {
	items := make([]item, len(run))
	for i, source := range run {
		it := item{index: i, source: source, text: c.Index(i).Text("", source), afterFlags: slices.Contains(run[:i], endOfFlags)}
		it.uses = it.text.Uses()
		it.enums = enumMembers(schema, it.uses)
		it.script = isScript(run[:i]) && !it.text.Whole()
		if i > 0 && i < len(run)-1 && bareFlag.MatchString(run[i-1]) {
			it.flag = run[i-1]
		}
		items[i] = it
	}
	switch {
	case len(run) == 0 || run[0] == "":
		c.Problemf("", "name the program first, as in [pdfinfo, file.pdf]")
	case items[0].fromModel():
		c.Index(0).Problemf("", "the model may not choose the program; name it here, and pass arguments after it")
	case len(run) == 1 && strings.ContainsAny(run[0], " \t\n") && !strings.Contains(run[0], "${") && !strings.ContainsAny(strings.Fields(run[0] + " .")[0], `/\`):
		c.Index(0).Problemf("", "no shell splits this text; give the program and each argument as an item of its own, or write [sh, -c, TEXT]")
	}
	return items
}

// isScript reports whether the item that follows before is a shell's -c script.
func isScript(before []string) bool {
	if len(before) > 0 && before[len(before)-1] == endOfFlags {
		before = before[:len(before)-1]
	}
	return len(before) > 1 && scriptFlag.MatchString(before[len(before)-1]) &&
		slices.ContainsFunc(before, func(arg string) bool { return slices.Contains(shells, path.Base(arg)) })
}

func renderRun(items []item, scope *expr.Scope) ([]string, error) {
	args := make([]string, 0, len(items))
	for i := range items {
		render := items[i].joined
		if items[i].text.Whole() {
			render = items[i].whole
		}
		rendered, err := render(scope)
		if err != nil {
			return nil, err
		}
		args = append(args, rendered...)
	}
	return args, nil
}

// whole renders an item that is one expression. A list gives an argument for each member, and an absent argument none.
func (it *item) whole(scope *expr.Scope) (args []string, err error) {
	value, err := it.text.Value(scope)
	if err != nil {
		return nil, err
	}
	if value == nil || value.Kind() == expr.KindNull {
		if it.index == 0 || it.flag != "" {
			return nil, fmt.Errorf("run[%d] %s has no value, and leaving it out would change what %q means; give the argument, "+
				"or have the administrator put the flag and its value in one list expression", it.index, it.source, it.flag)
		}
		return nil, nil
	}
	members, err := value.Items()
	if err != nil {
		return nil, err
	}
	for _, member := range members {
		text, err := member.Text()
		if err == nil {
			err = it.check(expr.Piece{Text: text, Value: member}, true)
		}
		if err != nil {
			return nil, err
		}
		args = append(args, text)
	}
	return args, nil
}

// joined renders an item that has text of its own.
func (it *item) joined(scope *expr.Scope) ([]string, error) {
	pieces, err := it.text.Pieces(scope)
	if err != nil {
		return nil, err
	}
	var arg strings.Builder
	for _, piece := range pieces {
		if err := it.check(piece, arg.Len() == 0); err != nil {
			return nil, err
		}
		arg.WriteString(piece.Text)
	}
	return []string{arg.String()}, nil
}

// check keeps the model's text from becoming a flag or a shell's code.
func (it *item) check(piece expr.Piece, first bool) error {
	switch {
	case piece.Value == nil || !it.fromModel() || it.authored(piece):
		return nil
	case piece.Value.Kind() == expr.KindFile:
		return fmt.Errorf("run[%d] names a whole file; the administrator must write files.NAME.path", it.index)
	case it.script && !shellWord.MatchString(piece.Text):
		return fmt.Errorf("%.100q has spaces or signs that the shell would read as code; use letters and digits only, "+
			`or have the administrator pass it in env and write "$NAME" in the script`, piece.Text)
	case first && !it.afterFlags && strings.HasPrefix(piece.Text, "-"):
		return fmt.Errorf(`%.100q starts with "-", so the program would read it as a flag; `+
			`change it, or have the administrator put "--" before it in run`, piece.Text)
	}
	return nil
}

// authored reports whether a value is a number, or a text that the spec's author wrote.
func (it *item) authored(piece expr.Piece) bool {
	return piece.Value.Kind() == expr.KindNumber || slices.Contains(it.enums, piece.Text) ||
		it.text.Whole() && (strings.Contains(it.source, `'`+piece.Text+`'`) || strings.Contains(it.source, `"`+piece.Text+`"`))
}
