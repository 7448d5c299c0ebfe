package baremetal

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/outrigger-autoscaler/outrigger/internal/textfile"
)

// Credentials say where a BMC's user name and password are. They are read each time that they are used.
type Credentials struct {
	// Directory holds the files username and password, as a mounted Metal3 Secret does.
	Directory    string `yaml:"directory"`
	UsernameFile string `yaml:"usernameFile"`
	PasswordFile string `yaml:"passwordFile"`
	UsernameEnv  string `yaml:"usernameEnv"`
	PasswordEnv  string `yaml:"passwordEnv"`
	// Fixed is for a simulator. The config file cannot set it.
	Fixed *Login `yaml:"-"`
}

// Login is a BMC's account.
type Login struct{ Username, Password string }

// Validate implements the config file's check.
func (c *Credentials) Validate() error {
	if given(c.Directory, c.UsernameFile, c.UsernameEnv) != 1 || given(c.Directory, c.PasswordFile, c.PasswordEnv) != 1 {
		return errors.New("give either directory, or one of usernameFile and usernameEnv with one of passwordFile and passwordEnv")
	}
	return nil
}

func given(values ...string) (count int) {
	for _, value := range values {
		if value != "" {
			count++
		}
	}
	return count
}

func (c *Credentials) read() (Login, error) {
	if c.Fixed != nil {
		return *c.Fixed, nil
	}
	username, err := c.readPart("username", c.UsernameFile, c.UsernameEnv)
	if err != nil {
		return Login{}, err
	}
	password, err := c.readPart("password", c.PasswordFile, c.PasswordEnv)
	return Login{username, password}, err
}

func (c *Credentials) readPart(part, file, variable string) (value string, err error) {
	if c.Directory != "" {
		file = filepath.Join(c.Directory, part)
	}
	if value, err = textfile.Secret(part, file, variable); err != nil {
		return "", fmt.Errorf("credentials: %w", err)
	}
	return value, nil
}
