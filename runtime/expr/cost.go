package expr

import (
	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
)

// CostLimit bounds one evaluation, in CEL's units: about one for an operation, or for ten bytes of text.
const CostLimit = 10_000_000

// costOptions apply the CostLimit to an expression whose loops have the given conditions.
func costOptions(loopConditions map[int64]bool) []cel.ProgramOption {
	return []cel.ProgramOption{
		cel.CostLimit(CostLimit),
		cel.CostTracking(dynamicCosts{}),
		cel.CustomDecoratorV2(func(node interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
			if loopConditions[node.ID()] {
				return iteration{node}, nil
			}
			return node, nil
		}),
	}
}

// iteration keeps a loop linear. CEL's cost tracker leaves each iteration's values on a stack that it
// searches at every step. Posing as a call of its own previous value makes the tracker drop them.
type iteration struct{ interpreter.InterpretableV2 }

func (iteration) Function() string   { return "iteration" }
func (iteration) OverloadID() string { return "iteration" }

func (i iteration) Args() []interpreter.InterpretableV2 {
	return []interpreter.InterpretableV2{i.InterpretableV2}
}

// dynamicCosts prices the calls whose types are known only at run time, which CEL takes to cost one.
type dynamicCosts struct{}

func (dynamicCosts) CallCost(function, overloadID string, args []ref.Val, _ ref.Val) *uint64 {
	if overloadID != "" {
		return nil
	}
	cost := uint64(1)
	for _, arg := range args {
		if text, ok := arg.(types.String); ok {
			cost += uint64(len(text) / 10)
		} else if items, ok := arg.(traits.Lister); ok && function == operators.In {
			size, _ := items.Size().(types.Int)
			cost += uint64(size)
		}
	}
	return &cost
}
