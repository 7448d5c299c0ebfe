package awssim

import (
	"net/url"
	"strconv"
)

// params are a request's form values. Lists are numbered from 1: "Names.member.1".
type params struct{ url.Values }

func (p params) number(key string, fallback int) int {
	n, err := strconv.Atoi(p.Get(key))
	if err != nil {
		return fallback
	}
	return n
}

func (p params) list(prefix string) []string {
	var values []string
	for _, entry := range p.entries(prefix, "") {
		values = append(values, p.Get(entry))
	}
	return values
}

// entries returns the key prefixes of a list's entries, each known by a field that it must have.
func (p params) entries(prefix, field string) []string {
	var keys []string
	for i := 1; ; i++ {
		key := prefix + "." + strconv.Itoa(i)
		if !p.Has(key + field) {
			return keys
		}
		keys = append(keys, key)
	}
}

type filter struct {
	name   string
	values []string
}

func (p params) filters(prefix, values string) []filter {
	var filters []filter
	for _, entry := range p.entries(prefix, ".Name") {
		filters = append(filters, filter{p.Get(entry + ".Name"), p.list(entry + "." + values)})
	}
	return filters
}

func (p params) autoScalingFilters() []filter { return p.filters("Filters.member", "Values.member") }
func (p params) ec2Filters() []filter         { return p.filters("Filter", "Value") }

// pageSize reads a page size that may not exceed limit.
func (p params) pageSize(key string, fallback, limit int) (int, *refusal) {
	size := p.number(key, fallback)
	if size < 1 || size > limit {
		return 0, invalid("Value '%d' at '%s' failed to satisfy constraint: Member must be between 1 and %d", size, key, limit)
	}
	return size, nil
}

// page cuts out the page that NextToken asks for, and returns the token of the next.
func page[T any](p params, all []T, size int) (items []T, next string) {
	from := min(max(p.number("NextToken", 0), 0), len(all))
	if from+size >= len(all) {
		return all[from:], ""
	}
	return all[from : from+size], strconv.Itoa(from + size)
}
