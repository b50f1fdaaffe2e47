// Package nostall keeps Bubble Tea from asking the terminal for its background colour as the program
// starts, which costs every command five seconds on a terminal that does not answer.
//
// Go initialises packages that are ready in the order of their import paths, and this one's is the earlier.
package nostall

import "github.com/charmbracelet/lipgloss"

// No colour here depends on the answer.
func init() { lipgloss.SetHasDarkBackground(true) }
