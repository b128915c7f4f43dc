package guard

import (
	"errors"
	"path/filepath"
	"time"

	"picket/internal/policy"
	"picket/internal/state"
	"picket/internal/state/journal"
)

// Answer records a person's yes or no to the call held as id. After a yes the
// same call passes once. The caller must have made sure that a person answered.
func (g *Guard) Answer(id string, yes bool, source string) error {
	held, _ := g.Journal.Find(id) // an unlogged call can still be answered
	p, err := g.Sources.Load(held.Cwd)
	if err != nil {
		return err
	}
	kind := journal.Refusal
	if yes {
		kind = journal.Approval
		err = g.Approvals.Grant(id, time.Duration(p.ApprovalMinutes*float64(time.Minute)))
	} else {
		err = g.Approvals.Drop(id)
	}
	if err != nil {
		return err
	}
	err = g.LogAct(journal.Record{Source: source, Approved: id, Facts: policy.Facts{Kind: kind, Server: held.Server, Tool: held.Tool}}, p)
	if p.Mode == policy.Strict {
		return err
	}
	return nil
}

// LogAct records something that a person did.
func (g *Guard) LogAct(rec journal.Record, p *policy.Policy) error {
	rec.ID, rec.Time, rec.Action = journal.NewID(), time.Now().UTC().Truncate(time.Millisecond), policy.Pass
	return g.Log(rec, p)
}

const projectsVersion = 1

func (g *Guard) projectTrust(project policy.Layer) string {
	return filepath.Join(g.Settings.StateDir, "projects", policy.Layer{Data: []byte(project.Name)}.Digest()[:32])
}

// TrustProject lets exactly this text of a project's policy loosen the user's.
func (g *Guard) TrustProject(project policy.Layer) error {
	if g.Settings.StateDir == "" {
		return errors.New("there is no home folder to keep that in")
	}
	return state.Save(g.projectTrust(project), projectsVersion, project.Digest())
}

func (g *Guard) trustsProject(project policy.Layer) bool {
	if g.Settings.StateDir == "" {
		return false
	}
	digest, err := state.Load[string](g.projectTrust(project), projectsVersion)
	return err == nil && digest == project.Digest()
}
