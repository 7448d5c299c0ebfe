package ovirt

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/xml"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	sdk "github.com/ovirt/go-ovirt"

	"github.com/outrigger-autoscaler/outrigger/providers"
)

const maxReplyBytes = 256 << 20

// client carries the SDK's types over net/http. The SDK's own Connection cannot
// be cancelled, never logs in again, hides the status of a failed action, and
// reads an HTML page as an empty list.
type client struct {
	settings Config
	current  atomic.Pointer[session]
	// loginTurn guards refused.
	loginTurn chan struct{}
	refused   refusal
}

func newClient(settings Config) *client {
	return &client{settings: settings, loginTurn: make(chan struct{}, 1)}
}

// call gives the body of a reply that succeeded.
func (c *client) call(ctx context.Context, method, path, payload string) ([]byte, error) {
	resource, _, _ := strings.Cut(path, "?")
	for retried := false; ; retried = true {
		s, err := c.session(ctx)
		if err != nil {
			return nil, err
		}
		status, body, err := s.exchange(ctx, method, string(c.settings.URL)+apiPath+path, payload, http.Header{
			"Version": {"4"}, "Accept": {"application/xml"}, "Content-Type": {"application/xml"}, "Authorization": {"Bearer " + s.token},
		})
		// The next login reads the password and the CA again.
		if _, distrusted := errors.AsType[*tls.CertificateVerificationError](err); distrusted || status == http.StatusUnauthorized {
			if c.current.CompareAndSwap(s, nil); !retried {
				continue // neither got as far as doing anything
			}
		}
		if err != nil {
			return nil, providers.Errorf(providers.ErrUnavailable, "%s %s: %w", method, resource, err)
		}
		if err := checkReply(method, resource, status, body); err != nil {
			return nil, err
		}
		return body, nil
	}
}

func (s *session) exchange(ctx context.Context, method, address, payload string, header http.Header) (status int, body []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(payload))
	if err != nil {
		return 0, nil, err
	}
	request.Header = header
	reply, err := s.http.Do(request)
	if wrapped, is := errors.AsType[*url.Error](err); is {
		return 0, nil, wrapped.Err
	}
	defer reply.Body.Close()
	body, err = io.ReadAll(io.LimitReader(reply.Body, maxReplyBytes))
	return reply.StatusCode, body, err
}

// open finds a document's root, which is nameless if there is none.
func open(body []byte) (*sdk.XMLReader, *xml.StartElement) {
	reader := sdk.NewXMLReader(body)
	for {
		token, err := reader.Token()
		if root, isRoot := token.(xml.StartElement); isRoot || err != nil {
			return reader, &root
		}
	}
}

// get reads a document that must have the given root.
func get[T any](ctx context.Context, c *client, path, rootName string, read func(*sdk.XMLReader, *xml.StartElement) (*T, error)) (*T, error) {
	body, err := c.call(ctx, http.MethodGet, path, "")
	if err != nil {
		return nil, err
	}
	if reader, root := open(body); root.Name.Local == rootName {
		if value, err := read(reader, root); err == nil {
			return value, nil
		}
	}
	// The parser's own error may quote the document, which holds user data.
	resource, _, _ := strings.Cut(path, "?")
	return nil, providers.Errorf(providers.ErrUnavailable, "GET %s: the reply is not a whole <%s> document", resource, rootName)
}

// send makes a change.
func send[T any](ctx context.Context, c *client, method, path string, value *T, write func(*sdk.XMLWriter, *T, string) error) error {
	var payload bytes.Buffer
	writer := sdk.NewXMLWriter(&payload)
	if err := errors.Join(write(writer, value, ""), writer.Flush()); err != nil {
		return err
	}
	_, err := c.call(ctx, method, path, payload.String())
	return err
}

// escaped must wrap any free text given to the SDK, whose writer copies it into the XML as it is.
func escaped(text string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(text)) // a Builder cannot fail
	return out.String()
}

// field is an SDK getter's value, which is zero if the engine left it out.
func field[T any](value T, _ bool) T { return value }

// part is an SDK getter's nested object, which is empty if the engine left it out.
func part[T any](value *T, present bool) *T {
	if !present {
		return new(T)
	}
	return value
}
