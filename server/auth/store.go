package auth

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"

	"dredge/internal/fault"
	"dredge/server/state"
)

const (
	accountsFile = "accounts.json"
	format       = 2
)

// A Store keeps the accounts in a state folder, which other processes may share. It is safe for concurrent use.
type Store struct {
	dir state.Dir

	mu sync.Mutex
	// file is the one that directory was read from. While it is open, no later file can have its identity.
	file      *os.File
	info      fs.FileInfo
	directory *Directory
	// principals has those that were worked out from directory, for logins with their default roles.
	principals map[[2]string]*Principal
}

// Open returns the accounts of a state folder. It reads them only when they are first needed.
func Open(ctx context.Context, dir state.Dir) (*Store, error) {
	s := &Store{dir: dir, directory: &Directory{Format: format}, principals: map[[2]string]*Principal{}}
	return s, s.convertFormat1(ctx)
}

// Close releases the file that was last read.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.adopt(nil, nil, s.directory)
}

// Directory returns the accounts as they are now.
func (s *Store) Directory() (*Directory, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.refresh(); err != nil {
		return nil, err
	}
	return s.directory, nil
}

// Principal returns what a login may do now. Root needs no file, so it gets in even if that is damaged.
func (s *Store) Principal(login Login) (*Principal, error) {
	if login.Account == Root {
		return root, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.refresh(); err != nil {
		return nil, err
	}
	if login.Roles != nil {
		return s.directory.principal(login, s.dir.Secret)
	}
	key := [2]string{login.Account.quoted(), login.ID}
	if known := s.principals[key]; known != nil {
		return known, nil
	}
	p, err := s.directory.principal(login, s.dir.Secret)
	s.principals[key] = p
	return p, err
}

// refresh reads the file if it is not the one that was last read.
func (s *Store) refresh() error {
	path := s.dir.Path(accountsFile)
	now, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		s.adopt(nil, nil, &Directory{Format: format})
		return nil
	} else if err != nil {
		return err
	}
	if s.file != nil && os.SameFile(now, s.info) && now.ModTime().Equal(s.info.ModTime()) && now.Size() == s.info.Size() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	info, statErr := file.Stat()
	directory, err := decode(file)
	if err = errors.Join(statErr, err); err != nil {
		return errors.Join(err, file.Close())
	}
	s.adopt(file, info, directory)
	return nil
}

func (s *Store) adopt(file *os.File, info fs.FileInfo, directory *Directory) {
	if s.file != nil {
		_ = s.file.Close() // it was only read
	}
	s.file, s.info, s.directory = file, info, directory
	clear(s.principals)
}

func decode(r io.Reader) (*Directory, error) {
	d := new(Directory)
	err := json.NewDecoder(r).Decode(d)
	switch {
	case d.Format > format:
		return nil, fault.Unsupported.New("the accounts in the state folder were written by a newer Dredge")
	case err != nil || d.Format != format || slices.Contains(d.Accounts, nil):
		return nil, fault.Corrupt.New("%s in the state folder is damaged; restore it from a backup", accountsFile)
	}
	return d, nil
}

// Change has a login make some changes to the accounts. They are all stored, or none is.
func (s *Store) Change(ctx context.Context, by Login, change func(*Editor) error) error {
	unlock, err := s.dir.Lock(ctx, "accounts")
	if err != nil {
		return err
	}
	defer unlock()
	// The login's own rights are judged by a copy that the change cannot alter.
	before, err := s.Directory()
	if err != nil {
		return err
	}
	principal, err := before.principal(by, s.dir.Secret)
	if err != nil {
		return err
	}
	editor := &Editor{by: principal, directory: before.clone()}
	if err := change(editor); err != nil {
		return err
	}
	return s.save(editor.directory)
}

func (d *Directory) clone() *Directory {
	copied := &Directory{Format: d.Format}
	for _, original := range d.Accounts {
		a := *original
		a.Grants, a.PII = slices.Clone(a.Grants), slices.Clone(a.PII)
		a.Roles, a.DefaultRoles = slices.Clone(a.Roles), slices.Clone(a.DefaultRoles)
		copied.Accounts = append(copied.Accounts, &a)
	}
	return copied
}

func (s *Store) save(d *Directory) error {
	data, err := json.MarshalIndent(d, "", " ")
	if err != nil {
		return err
	}
	return s.dir.Write(accountsFile, data)
}
