// Package rewrite makes the few changes that relayed JSON needs. What it does not change keeps its bytes.
package rewrite

import (
	"bytes"

	"evamcp.dev/operator/runtime/wire"
)

// texts passes each string in valid JSON through edit, with the key that it stands under.
func texts(raw []byte, key string, edit func(key, text string) string) (_ []byte, changed bool) {
	switch {
	case bytes.HasPrefix(raw, []byte(`"`)):
		text, _ := wire.Text(raw)
		if edited := edit(key, text); edited != text {
			return wire.AppendText(nil, edited), true
		}
	case bytes.HasPrefix(raw, []byte("{")):
		object, _ := wire.ParseObject(raw) // it returns the members even if a key is repeated
		for i, member := range object {
			if value, edited := texts(member.Value, string(member.Key), edit); edited {
				object[i].Value, changed = value, true
			}
		}
		if changed {
			return object.AppendTo(nil), true
		}
	case bytes.HasPrefix(raw, []byte("[")):
		items, _ := wire.ParseArray(raw)
		for i, item := range items {
			if value, edited := texts(item, key, edit); edited {
				items[i], changed = value, true
			}
		}
		if changed {
			return wire.AppendArray(nil, items), true
		}
	}
	return raw, false
}

// Mask hides secrets in the strings of an error or a log message, and spares the words that give it its shape.
func Mask(raw []byte, mask func(string) string) []byte {
	masked, _ := texts(raw, "", func(key, text string) string {
		if key == "type" || key == "level" || key == "resultType" {
			return text
		}
		return mask(text)
	})
	return masked
}

// ForRevision turns what a tool result of a newer revision may hold into what a caller of revision can read.
// It returns nil if the result can go as it is.
func ForRevision(result wire.Object, revision wire.Revision) wire.Object {
	var changed wire.Object
	if structured := result.Get("structuredContent"); structured != nil && structured[0] != '{' && !revision.Stateless() {
		result = result.With("structuredContent", wire.Object{}.With("result", structured).AppendTo(nil))
		changed = result
	}
	if revision >= wire.Revision20250618 {
		return changed
	}
	blocks, _ := wire.ParseArray(result.Get("content"))
	for i, raw := range blocks {
		switch block, _ := wire.ParseObject(raw); {
		case block.Text("type") == "resource_link":
			blocks[i], changed = TextBlock(string(raw)), result
		case block.Text("type") == "audio" && revision < wire.Revision20250326:
			blocks[i], changed = TextBlock("(The result has audio, which MCP revision "+string(revision)+" cannot carry.)"), result
		}
	}
	if changed == nil {
		return nil
	}
	return changed.With("content", wire.AppendArray(nil, blocks))
}

// TextBlock returns a content block that holds text.
func TextBlock(text string) []byte {
	return append(wire.AppendText([]byte(`{"type":"text","text":`), text), '}')
}
