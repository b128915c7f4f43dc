package repo

import "context"

type pastKey struct{}

// Past marks the calls judged under ctx as long over. Today's working tree says
// nothing about them, so every answer is [Unknown].
func Past(ctx context.Context) context.Context { return context.WithValue(ctx, pastKey{}, true) }

// IsPast reports whether ctx comes from [Past].
func IsPast(ctx context.Context) bool { return ctx.Value(pastKey{}) != nil }
