package core

type replay struct{ logs []*logFile }

func newReplay(logs []*logFile) *replay { return &replay{logs} }
