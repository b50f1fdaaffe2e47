package history

// Forget lets go of the ops appended so far, for a caller that wants only the catalog.
// They can then be neither rewound nor finished.
func (a *Author) Forget() { a.added = a.added[:0] }
