package expr

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	_ "time/tzdata" // for CEL's time zones, which the runtime's image lacks
	"unicode"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	"github.com/google/cel-go/interpreter"
)

// language is built on first use, because most programs hold plain references only.
var language = sync.OnceValues(func() (*cel.Env, error) {
	options := []cel.EnvOption{
		cel.OptionalTypes(), ext.Strings(), ext.Encoders(),
		cel.CrossTypeNumericComparisons(true), cel.EnableIdentifierEscapeSyntax(),
		cel.Function("odata", cel.Overload("odata_dyn", []*cel.Type{cel.DynType}, cel.StringType, cel.UnaryBinding(odata))),
		cel.Function("string", cel.Overload("long_number_to_string", []*cel.Type{longNumberType}, cel.StringType,
			cel.UnaryBinding(func(n ref.Val) ref.Val { return n.ConvertToType(types.StringType) }))),
	}
	for _, name := range variables {
		options = append(options, cel.Variable(name, cel.DynType))
	}
	return cel.NewEnv(options...)
})

var plainReference = regexp.MustCompile(`^(` + strings.Join(variables, "|") + `)(\.[\pL_][\pL\d_]*)*$`)

// expression is the inside of one ${…}.
type expression struct {
	source     string
	references []reference
	// program is nil for a plain reference.
	program cel.Program
}

func (e Env) compile(source string) (*expression, error) {
	x := &expression{source: strings.TrimSpace(source)}
	if plainReference.MatchString(x.source) {
		x.references = []reference{{path: strings.Split(x.source, ".")}}
	} else if err := x.compileCEL(); err != nil {
		return nil, err
	}
	for _, r := range x.references {
		if err := e.check(r.path); err != nil {
			return nil, err
		}
	}
	return x, nil
}

func (x *expression) compileCEL() error {
	env, err := language()
	if err != nil {
		return err
	}
	checked, issues := env.Compile(x.source)
	if issues.Err() != nil {
		return explainIssue(issues.Errors()[0].Message)
	}
	loopConditions := map[int64]bool{}
	for _, node := range ast.MatchDescendants(ast.NavigateAST(checked.NativeRep()), ast.AllMatcher()) {
		if node.Kind() == ast.ComprehensionKind {
			loop := node.AsComprehension()
			loopConditions[loop.LoopCondition().ID()] = true
			if slices.Contains(variables, loop.IterVar()) || slices.Contains(variables, loop.AccuVar()) {
				return fmt.Errorf("a macro's variable hides one of %s; give it another name", strings.Join(variables, ", "))
			}
		}
		if name := strings.TrimPrefix(node.AsIdent(), "."); slices.Contains(variables, name) {
			x.references = append(x.references, referenceFrom(name, node))
		}
	}
	x.program, err = env.Program(checked, costOptions(loopConditions)...)
	return err
}

func explainIssue(message string) error {
	message = strings.TrimSuffix(message, " (in container '')")
	switch {
	case strings.HasPrefix(message, "undeclared reference"):
		message += "; the variables are " + strings.Join(variables, ", ")
	case strings.ContainsFunc(message, func(r rune) bool { return r > unicode.MaxASCII }):
		message += `; write a name that is not in Latin letters as args["имя"]`
	}
	return errors.New(message + "; for a literal ${, as in a shell script, write $${")
}

// referenceFrom climbs from a variable through the constant selections around it.
func referenceFrom(variable string, node ast.NavigableExpr) reference {
	r := reference{path: []string{variable}}
	for {
		parent, ok := node.Parent()
		if !ok {
			return r
		}
		name, tested, ok := selection(parent, node)
		if !ok {
			return r
		}
		if r.path, node = append(r.path, name), parent; tested {
			r.tested = append(r.tested, len(r.path))
		}
	}
}

// selection reads a.b, has(a.b), a.?b, a["b"], a[?"b"] and "b" in a, where a is the operand.
func selection(node, operand ast.Expr) (name string, tested, ok bool) {
	if node.Kind() == ast.SelectKind {
		return node.AsSelect().FieldName(), node.AsSelect().IsTestOnly(), true
	}
	call := node.AsCall()
	if len(call.Args()) != 2 {
		return "", false, false
	}
	container, key := call.Args()[0], call.Args()[1]
	switch call.FunctionName() {
	case operators.In:
		container, key = key, container
	case operators.Index, operators.OptIndex, operators.OptSelect:
	default:
		return "", false, false
	}
	text, constant := key.AsLiteral().(types.String)
	return string(text), call.FunctionName() != operators.Index, constant && container.ID() == operand.ID()
}

func (x *expression) eval(scope *Scope) (*Value, error) {
	if x.program == nil {
		return scope.resolve(x.references[0].path)
	}
	result, _, err := x.program.Eval(activation{scope})
	if err != nil {
		return nil, x.explain(err, scope)
	}
	return fromCEL(result)
}

// explain gives a missing name the same error as a plain reference to it gets.
func (x *expression) explain(err error, scope *Scope) error {
	if errors.As(err, new(interpreter.EvalCancelledError)) {
		return fmt.Errorf("the expression exceeds the cost limit of %d; ask for less data", CostLimit)
	}
	if key, ok := strings.CutPrefix(err.Error(), "no such key: "); ok {
		for _, r := range x.references {
			_, cause := scope.resolve(r.path)
			if missing, ok := errors.AsType[*missingError](cause); ok && missing.name() == key && !guarded(x.references, missing.path) {
				return missing
			}
		}
	}
	if strings.HasPrefix(err.Error(), "no such overload") {
		return fmt.Errorf("%w: the values' types do not fit the operation; convert them with string(), int() or double()", err)
	}
	return err
}
