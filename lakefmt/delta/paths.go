package delta

import (
	"io/fs"
	"net/url"
	"path"
	"strings"

	"dredge/internal/fault"
	"dredge/lakefmt/store"
)

// A path in the log is a URI, relative to the table's folder or absolute.

func isAbsolute(logPath string) bool {
	slash := strings.IndexByte(logPath, '/')
	return slash == 0 || slash > 0 && logPath[slash-1] == ':' && !strings.ContainsAny(logPath[:slash], "=%")
}

func escapePath(text string) string { return (&url.URL{Path: text}).EscapedPath() }

// unescape leaves alone a path that its writer did not escape.
func unescape(logPath string) string {
	if strings.IndexByte(logPath, '%') >= 0 {
		if plain, err := url.PathUnescape(logPath); err == nil {
			return plain
		}
	}
	return logPath
}

// Key returns the key that a path in the log names.
func (t *Table) Key(logPath string) (string, error) {
	if isAbsolute(logPath) {
		return t.Store.Key(unescape(logPath))
	}
	key := path.Join(t.Dir, unescape(logPath))
	if strings.HasPrefix(key, "..") && !fs.ValidPath(key) {
		return "", fault.Denied.New("table %s names a file outside the lake", t.Dir)
	}
	return key, nil
}

// Keys returns the key of a data file and, if it has a file of its own, of its deletion vector.
func (t *Table) Keys(logPath string, vector *Vector) ([]string, error) {
	key, err := t.Key(logPath)
	if err != nil {
		return nil, err
	}
	if vector == nil || vector.StorageType == inlineVector {
		return []string{key}, nil
	}
	vectorKey, err := t.vectorKey(vector)
	if err != nil {
		return nil, err
	}
	return []string{key, vectorKey}, nil
}

// canonical is the same for every spelling of one file's path.
func (t *Table) canonical(logPath string) string {
	if !isAbsolute(logPath) {
		return unescape(logPath)
	}
	key, err := t.Key(logPath)
	if err != nil {
		return logPath
	}
	return unescape(t.LogPath(key))
}

// LogPath is the inverse of Key. It is relative for a key in the table's folder.
func (t *Table) LogPath(key string) string {
	if !store.Within(key, t.Dir) {
		return escapePath(t.Store.Location(key))
	}
	return strings.ReplaceAll(escapePath(strings.TrimPrefix(key, t.Dir+"/")), ":", "%3A")
}
