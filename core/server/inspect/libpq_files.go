package inspect

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/jackc/pgpassfile"
	"github.com/jackc/pgservicefile"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"example.com/retrofit/core/base/text"
)

// pgx reads only the user's service file, and gives every host the password of the first.

// connectionString is a URL or a list of keywords, with the service that it names.
type connectionString struct {
	text    string
	service map[string]string
}

var keywordOption = text.Pattern(`(\w+)\s*=\s*(?:'((?:\\.|[^'\\])*)'|((?:\\.|\S)*))`)

func (c connectionString) isURL() bool { return strings.HasPrefix(c.text, "postgres://") }

// option returns an option as libpq would find it: in the string, then its service, then the environment.
func (c connectionString) option(name, variable string) (value string) {
	if _, query, _ := strings.Cut(c.text, "?"); c.isURL() {
		values, _ := url.ParseQuery(strings.ReplaceAll(query, "+", "%2B")) // pgx reports a broken one
		value = values.Get(name)
	} else {
		for _, match := range keywordOption().FindAllStringSubmatch(c.text, -1) {
			if match[1] == name {
				value = storedEscape().ReplaceAllString(match[2]+match[3], "$1")
			}
		}
	}
	return cmp.Or(value, c.service[name], os.Getenv(variable))
}

// with returns the string with one more option, which overrides any other of its name.
func (c connectionString) with(name, value string) connectionString {
	switch escaped := strings.ReplaceAll(url.QueryEscape(value), "+", "%20"); {
	case !c.isURL():
		c.text += " " + name + "='" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(value) + "'"
	case strings.HasSuffix(c.text, "?"), strings.HasSuffix(c.text, "&"):
		c.text += name + "=" + escaped
	case strings.Contains(c.text, "?"):
		c.text += "&" + name + "=" + escaped
	default:
		c.text += "?" + name + "=" + escaped
	}
	return c
}

func inHome(parts ...string) string {
	home, _ := os.UserHomeDir() // with none, no such file is found
	return filepath.Join(append([]string{home}, parts...)...)
}

// withService finds the service that the string names: in the user's file, or else in that of PGSYSCONFDIR.
func (c connectionString) withService() connectionString {
	name := c.option("service", "PGSERVICE")
	if name == "" {
		return c
	}
	paths := []string{cmp.Or(c.option("servicefile", "PGSERVICEFILE"), inHome(".pg_service.conf"))}
	if dir := os.Getenv("PGSYSCONFDIR"); dir != "" {
		paths = append(paths, filepath.Join(dir, "pg_service.conf"))
	}
	for _, path := range paths {
		if file, err := pgservicefile.ReadServicefile(path); err == nil {
			if service, err := file.GetService(name); err == nil {
				c.service = service.Settings
				return c.with("servicefile", path)
			}
		}
	}
	return c
}

// usePassfile makes each host of a configuration get the password of its own line, and no other's.
func usePassfile(config *pgx.ConnConfig, path string) {
	file, err := pgpassfile.ReadPassfile(path)
	if err != nil {
		return // as under libpq, the server says whether it needs a password
	}
	var hostsAt sync.Map // by address and port
	hosts := append([]*pgconn.FallbackConfig{{Host: config.Host, Port: config.Port}}, config.Fallbacks...)
	lookUp := config.LookupFunc
	config.LookupFunc = func(ctx context.Context, name string) ([]string, error) {
		addresses, err := lookUp(ctx, name)
		for _, host := range hosts {
			for _, address := range addresses {
				if host.Host == name {
					hostsAt.LoadOrStore(net.JoinHostPort(address, strconv.Itoa(int(host.Port))), host)
				}
			}
		}
		return addresses, err
	}
	for _, host := range slices.Backward(hosts) {
		if network, socket := pgconn.NetworkAddress(host.Host, host.Port); network == "unix" {
			hostsAt.Store(socket, host)
		}
	}
	// A connection knows its peer by another address than the one that was dialled, as where a socket's folder is a link.
	var dialled sync.Map
	dial := config.DialFunc
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if host, known := hostsAt.Load(address); known && err == nil {
			dialled.Store(conn.RemoteAddr().String(), host)
		}
		return conn, err
	}
	config.AfterNetConnect = func(_ context.Context, attempt *pgconn.Config, conn net.Conn) (net.Conn, error) {
		attempt.Password = ""
		if found, known := dialled.Load(conn.RemoteAddr().String()); known {
			host := found.(*pgconn.FallbackConfig)
			find := func(name string) string {
				return file.FindPassword(name, strconv.Itoa(int(host.Port)), cmp.Or(attempt.Database, attempt.User), attempt.User)
			}
			attempt.Password = find(host.Host)
			if attempt.Password == "" && conn.RemoteAddr().Network() == "unix" {
				attempt.Password = find("localhost")
			}
		}
		return conn, nil
	}
}
