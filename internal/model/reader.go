package model

type reader struct{}

func openReader(string) (*reader, error) { return nil, nil }

func (*reader) read(Head, Input) (logit, severity float64) { return 0, 0 }
