package keymap

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"

	"example.com/retrofit/core/base/diag"
	"example.com/retrofit/core/base/text"
)

// Invalid is the code for a user's config that cannot be used.
const Invalid diag.Code = "keys-invalid"

var keyName = text.Pattern(`^(alt\+)?(\S|ctrl\+[a-z@\\\]^_]|(ctrl\+)?(shift\+)?(up|down|left|right|home|end)|(ctrl\+)?pg(up|down)|` +
	`(shift\+)?tab|enter|esc|space|backspace|delete|insert|f([1-9]|1\d|20))$`)

// Load returns the table with the [keys] of the user's retrofit/config.toml, if there is one.
func Load() (Map, error) {
	home, _ := os.UserHomeDir() // with no home there is no config
	path := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "retrofit", "config.toml")
	source, err := text.Read(path)
	if diag.Is(err, text.NotFound) {
		return Default(), nil
	} else if err != nil {
		return nil, err
	}
	m, err := Parse(source)
	if err != nil {
		refusal := *diag.From(err)
		refusal.File = path
		return nil, &refusal
	}
	return m, nil
}

// Parse applies a config's text to the table. Each entry of [keys] is scope.action = a key or a list of keys.
func Parse(source string) (Map, error) {
	var config struct {
		Keys map[Scope]map[Action]any `toml:"keys"`
	}
	if err := toml.NewDecoder(strings.NewReader(source)).DisallowUnknownFields().Decode(&config); err != nil {
		refusal := diag.Refuse(Invalid, "%v", err).WithHint(`write [keys], and under it lines such as global.undo = "u"`)
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			refusal.Line, _ = at.Position()
		}
		return nil, refusal
	}
	m := Default()
	for _, scope := range slices.Sorted(maps.Keys(config.Keys)) {
		for _, action := range slices.Sorted(maps.Keys(config.Keys[scope])) {
			if err := m.rebind(Binding{Scope: scope, Action: action}.Name(), config.Keys[scope][action]); err != nil {
				return nil, err
			}
		}
	}
	return m, m.check()
}

func (m Map) rebind(name string, value any) error {
	at := slices.IndexFunc(m, func(b Binding) bool { return b.Name() == name })
	if at < 0 {
		var names []string
		for _, b := range m {
			names = append(names, b.Name())
		}
		return diag.Refuse(Invalid, "there is no action %s", name).WithHint("%s", text.Suggest(name, names, "docs/tui.md lists the actions"))
	}
	values, isList := value.([]any)
	if !isList {
		values = []any{value}
	}
	m[at].Keys = nil
	for _, value := range values {
		key, _ := value.(string)
		if !keyName().MatchString(key) {
			return diag.Refuse(Invalid, "%s: %#v is not a key", name, value).WithHint(`keys are spelled like "a", "A", "ctrl+a", "f5", "space" and "pgdown"`)
		}
		if m[at].Scope == Input && utf8.RuneCountInString(key) == 1 {
			return diag.Refuse(Invalid, "%s: %q could no longer be typed", name, key).WithHint(`use a key such as "ctrl+%s"`, key)
		}
		m[at].Keys = append(m[at].Keys, key)
	}
	return nil
}

// check refuses a key that would have two meanings at once.
func (m Map) check() error {
	for i, a := range m {
		for _, b := range m[:i] {
			for _, key := range a.Keys {
				if (a.holdsIn(b.Scope) || b.holdsIn(a.Scope)) && slices.Contains(b.Keys, key) {
					return diag.Refuse(Invalid, "%q is the key of both %s and %s", key, b.Name(), a.Name()).WithHint("give one of them another key, or none with []")
				}
			}
		}
		if a.Action == Confirm && slices.Contains(a.Keys, "enter") {
			return diag.Refuse(Invalid, "enter never writes, so it cannot be the key of %s", a.Name()).WithHint("choose another key")
		}
	}
	return nil
}
