package pgsql

// stock allocates values from a slice that can be emptied and reused.
type stock[T any] []T

func (s *stock[T]) add(value T) *T {
	if len(*s) == cap(*s) {
		*s = make([]T, 0, 2*cap(*s)+4) // those handed out stay where they are
	}
	*s = append(*s, value)
	return &(*s)[len(*s)-1]
}
