// Package overlay lays what is stated over what holds otherwise.
package overlay

import "maps"

// Value sets the field, unless over is nil.
func Value[T any](field, over *T) {
	if over != nil {
		*field = *over
	}
}

// Map makes a new map, which is never nil.
func Map[M ~map[K]V, K comparable, V any](base, over M) M {
	all := make(M, len(base)+len(over))
	maps.Copy(all, base)
	maps.Copy(all, over)
	return all
}
