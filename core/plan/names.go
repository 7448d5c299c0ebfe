package plan

import "cmp"

// Names holds PROVIDER/ID for each group whose id another provider has too.
type Names map[GroupKey]string

// Of is what people are told that a group is called.
func (n Names) Of(key GroupKey) string { return cmp.Or(n[key], key.ID) }

func namesOf(groups []*group) Names {
	names, uses := Names{}, map[string]int{}
	for _, g := range groups {
		uses[g.ID]++
	}
	for _, g := range groups {
		if uses[g.ID] > 1 {
			names[g.key] = g.key.Provider + "/" + g.ID
		}
	}
	return names
}
