package awssim

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"strconv"
	"strings"
	"time"
)

// A body writes the part of a reply that is the action's own.
type body func(*document)

// A document is a reply being written. It avoids encoding/xml's reflection,
// which for 5,000 instances would take longer than the latency being simulated.
type document struct{ bytes.Buffer }

// in wraps what inner writes in the elements of a path such as "Errors/Error".
func (d *document) in(path string, inner func()) *document {
	name, rest, nested := strings.Cut(path, "/")
	d.tag("<", name)
	if nested {
		d.in(rest, inner)
	} else {
		inner()
	}
	d.tag("</", name)
	return d
}

func (d *document) tag(opening, name string) {
	d.WriteString(opening)
	d.WriteString(name)
	d.WriteByte('>')
}

func (d *document) text(path, value string) *document {
	return d.in(path, func() {
		if strings.ContainsAny(value, "<>&") {
			_ = xml.EscapeText(d, []byte(value))
		} else {
			d.WriteString(value)
		}
	})
}

// optional leaves an empty value out, as AWS does.
func (d *document) optional(path, value string) *document {
	if value == "" {
		return d
	}
	return d.text(path, value)
}

func (d *document) number(path string, n int) *document {
	return d.text(path, strconv.Itoa(n))
}

func (d *document) positive(path string, n int) *document {
	if n <= 0 {
		return d
	}
	return d.number(path, n)
}

func (d *document) flag(path string, on bool) *document {
	return d.text(path, strconv.FormatBool(on))
}

func (d *document) time(path string, t time.Time) *document {
	return d.text(path, t.UTC().Format("2006-01-02T15:04:05.000Z"))
}

func (d *document) json(value any) {
	_ = json.NewEncoder(d).Encode(value) // plain maps and structs into a buffer cannot fail
}

// list writes one entry per value. The path is "Name/member" for Auto Scaling and "name/item" for EC2.
func list[T any](d *document, path string, values []T, write func(T)) {
	name, entry, _ := strings.Cut(path, "/")
	d.in(name, func() {
		for _, value := range values {
			d.in(entry, func() { write(value) })
		}
	})
}

func (d *document) words(path string, words []string) {
	list(d, path, words, func(word string) { d.WriteString(word) })
}
