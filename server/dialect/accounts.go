package dialect

import (
	"slices"
	"strings"
)

// An Account names a user or a role. The zero value stands for CURRENT_USER.
type Account struct{ User, Host string }

// A UserSpec is a user and, if Identified, a password: as it is, or with IsHash as MySQL keeps it.
type UserSpec struct {
	Account
	Identified, IsHash bool
	Plugin, Password   string
}

// The statements on accounts.
type (
	// DefineUsers is CREATE USER or, with Alter, ALTER USER and SET PASSWORD.
	DefineUsers struct {
		Users []UserSpec
		// Lenient is IF NOT EXISTS or IF EXISTS.
		Alter, Lenient   bool
		Locked, NeedsTLS *bool
		DefaultRoles     *SetRole
	}
	// CreateRoles is CREATE ROLE.
	CreateRoles struct {
		Roles       []Account
		IfNotExists bool
	}
	// DropAccounts is DROP USER and DROP ROLE.
	DropAccounts struct {
		Accounts          []Account
		AsRoles, IfExists bool
	}
	// RenameUsers is RENAME USER. Each pair is an old name and a new one.
	RenameUsers struct{ Pairs [][2]Account }
	// Grant is GRANT and REVOKE of privileges. With neither Privileges nor All it is USAGE.
	Grant struct {
		Privileges []string
		All        bool
		// On has "*" for any database or table. Its Database is empty for the current one.
		On               Name
		To               []Account
		Revoke, IfExists bool
	}
	// RevokeAll is REVOKE ALL, GRANT OPTION.
	RevokeAll struct{ From []Account }
	// GrantRoles is GRANT and REVOKE of roles.
	GrantRoles struct {
		Roles, To     []Account
		Admin, Revoke bool
	}
	// GrantPII is GRANT PII and REVOKE PII.
	GrantPII struct {
		Categories     []string
		To             []Account
		AsHash, Revoke bool
	}
	// SetRole is SET ROLE or, For some users, SET DEFAULT ROLE.
	SetRole struct {
		Roles           []Account
		AllBut, Default bool
		For             []Account
	}
	// ShowGrants is SHOW GRANTS.
	ShowGrants struct {
		For   Account
		Using []Account
	}
	// Flush is FLUSH of something that Dredge never caches.
	Flush struct{}
)

func (p *parser) accountCommand() Statement {
	switch {
	case p.accept("CREATE USER"):
		return p.users(&DefineUsers{Lenient: p.accept("IF NOT EXISTS")})
	case p.accept("ALTER USER"):
		return p.users(&DefineUsers{Alter: true, Lenient: p.accept("IF EXISTS")})
	case p.accept("SET PASSWORD"):
		return p.setPassword()
	case p.accept("CREATE ROLE"):
		return &CreateRoles{IfNotExists: p.accept("IF NOT EXISTS"), Roles: list(p, p.account)}
	case p.sees("DROP USER"), p.sees("DROP ROLE"):
		p.take()
		return &DropAccounts{AsRoles: p.take().is("ROLE"), IfExists: p.accept("IF EXISTS"), Accounts: list(p, p.account)}
	case p.accept("RENAME USER"):
		return &RenameUsers{list(p, p.renaming)}
	case p.accept("REVOKE ALL PRIVILEGES , GRANT OPTION FROM", "REVOKE ALL , GRANT OPTION FROM"):
		return &RevokeAll{list(p, p.account)}
	case p.accept("GRANT"):
		return p.grant(false, "TO")
	case p.accept("REVOKE IF EXISTS"):
		g, isPrivileges := p.grant(true, "FROM").(*Grant)
		if !isPrivileges {
			p.unsupported("only a REVOKE of privileges takes IF EXISTS")
		}
		g.IfExists = true
		return g
	case p.accept("REVOKE"):
		return p.grant(true, "FROM")
	case p.accept("SET ROLE DEFAULT"):
		return &SetRole{Default: true}
	case p.accept("SET ROLE"):
		return p.roles()
	case p.accept("SET DEFAULT ROLE"):
		s := p.roles()
		p.expect("TO")
		s.For = list(p, p.account)
		return s
	case p.accept("SHOW GRANTS"):
		return p.showGrants()
	case p.accept("FLUSH"):
		p.expect("PRIVILEGES", "TABLES", "LOGS", "BINARY LOGS", "ENGINE LOGS", "STATUS", "HOSTS")
		return new(Flush)
	}
	return nil
}

func (p *parser) account() Account {
	if p.accept("CURRENT_USER ( )", "CURRENT_USER", "USER ( )") {
		return Account{}
	}
	a := Account{p.word(), "%"}
	if !p.accept("@") {
		return a
	}
	if kind := p.peek().kind; kind == text || kind == quotedName {
		a.Host = p.word()
	} else {
		a.Host = p.bareHost()
	}
	if a.Host = strings.ToLower(a.Host); a.Host == "" {
		a.Host = "%"
	}
	return a
}

// bareHost reads a host without quotes, such as 10.1.2.3, which is several tokens that touch.
func (p *parser) bareHost() (host string) {
	for !p.done() && !p.sees(",") && p.peek().at == p.tokens[p.at-1].end() {
		host += p.take().source
	}
	if host == "" {
		p.fail("a host")
	}
	return host
}

func (p *parser) renaming() [2]Account {
	from := p.account()
	p.expect("TO")
	return [2]Account{from, p.account()}
}

func (p *parser) roles() *SetRole {
	switch {
	case p.accept("NONE"):
		return new(SetRole)
	case p.accept("ALL EXCEPT"):
		return &SetRole{AllBut: true, Roles: list(p, p.account)}
	case p.accept("ALL"):
		return &SetRole{AllBut: true}
	}
	return &SetRole{Roles: list(p, p.account)}
}

func (p *parser) userSpec() UserSpec {
	spec := UserSpec{Account: p.account(), Identified: p.accept("IDENTIFIED")}
	if !spec.Identified {
		return spec
	}
	if p.accept("WITH") {
		spec.Plugin = strings.ToLower(p.word())
	}
	switch {
	case spec.Plugin != "" && p.accept("AS"):
		spec.IsHash, spec.Password = true, p.string()
	case spec.Plugin == "" || p.sees("BY"):
		p.expect("BY")
		spec.Password = p.string()
	}
	return spec
}

// noRules are the ways to say that an account has no rule or limit of some kind.
var noRules = []string{
	"PASSWORD EXPIRE NEVER", "PASSWORD EXPIRE DEFAULT", "PASSWORD HISTORY DEFAULT", "PASSWORD REUSE INTERVAL DEFAULT",
	"PASSWORD REQUIRE CURRENT DEFAULT", "PASSWORD REQUIRE CURRENT OPTIONAL",
}

func (p *parser) users(d *DefineUsers) Statement {
	d.Users = list(p, p.userSpec)
	for !p.done() {
		switch {
		case p.accept("DEFAULT ROLE"):
			d.DefaultRoles = p.roles()
		case p.accept("REQUIRE SSL"):
			d.NeedsTLS = new(true)
		case p.accept("REQUIRE NONE"):
			d.NeedsTLS = new(false)
		case p.accept("ACCOUNT LOCK"):
			d.Locked = new(true)
		case p.accept("ACCOUNT UNLOCK"):
			d.Locked = new(false)
		case p.accept(noRules...):
		case p.accept("COMMENT"):
			p.string()
		case p.sees("REQUIRE"), p.sees("WITH"), p.sees("PASSWORD"), p.sees("FAILED_LOGIN_ATTEMPTS"), p.sees("PASSWORD_LOCK_TIME"):
			p.unsupported("accounts have no client certificates, resource limits, or rules for passwords")
		default:
			p.fail("DEFAULT ROLE, REQUIRE SSL or ACCOUNT LOCK")
		}
	}
	return d
}

func (p *parser) setPassword() Statement {
	spec := UserSpec{Identified: true}
	if p.accept("FOR") {
		spec.Account = p.account()
	}
	p.expect("=")
	spec.Password = p.string()
	return &DefineUsers{Alter: true, Users: []UserSpec{spec}}
}

// grant reads what follows GRANT or REVOKE. preposition is the word before the accounts.
func (p *parser) grant(revoke bool, preposition string) Statement {
	accounts := func() []Account {
		p.expect(preposition)
		return list(p, p.account)
	}
	switch {
	case slices.ContainsFunc(p.tokens, func(t token) bool { return t.is("ON") }):
		g := p.privileges()
		g.To, g.Revoke = accounts(), revoke
		if !revoke && p.accept("WITH GRANT OPTION") {
			g.Privileges = append(g.Privileges, "GRANT OPTION")
		}
		return g
	case p.sees("PII") && !p.peekAt(1).is(preposition) && !p.peekAt(1).is(","): // PII may be a role's name
		p.take()
		g := &GrantPII{Categories: list(p, p.category), Revoke: revoke}
		g.AsHash = !revoke && p.accept("AS HASH")
		g.To = accounts()
		g.AsHash = !revoke && p.accept("AS HASH") || g.AsHash
		return g
	}
	g := &GrantRoles{Roles: list(p, p.account), To: accounts(), Revoke: revoke}
	g.Admin = !revoke && p.accept("WITH ADMIN OPTION")
	return g
}

func (p *parser) category() string { return strings.ToLower(p.word()) }

func (p *parser) privileges() *Grant {
	g := &Grant{All: p.accept("ALL PRIVILEGES", "ALL")}
	if !g.All {
		g.Privileges = slices.DeleteFunc(list(p, p.privilege), func(name string) bool { return strings.EqualFold(name, "USAGE") })
	}
	p.expect("ON")
	if p.sees("PROCEDURE") || p.sees("FUNCTION") {
		p.unsupported("there are no stored routines; Dredge's own privileges are ERASE, EXPORT, RETENTION and TAG, each ON *.*")
	}
	p.accept("TABLE")
	g.On.Table = p.nameOrStar()
	if p.accept(".") {
		g.On = Name{g.On.Table, p.nameOrStar()}
	}
	if g.On.Database == "*" && g.On.Table != "*" {
		p.fail("*.*")
	}
	// In MySQL _ and % are wildcards here, so tools escape them.
	if strings.Contains(strings.ReplaceAll(g.On.Database, `\%`, ""), "%") {
		p.unsupported("a grant names one database, and takes no wildcard")
	}
	g.On.Database = strings.NewReplacer(`\_`, "_", `\%`, "%").Replace(g.On.Database)
	return g
}

func (p *parser) privilege() string {
	words := []string{p.name()}
	for p.peek().kind == word && !p.sees("ON") {
		words = append(words, p.name())
	}
	if p.sees("(") {
		p.unsupported("privileges are not granted on columns; tag a column, and GRANT PII to those who may see it")
	}
	return strings.Join(words, " ")
}

func (p *parser) nameOrStar() string {
	if p.accept("*") {
		return "*"
	}
	// An empty name, or a * in quotes, would read as more than was meant.
	if name := p.peek().value(); name == "" || name == "*" {
		p.fail("a name or *")
	}
	return p.name()
}

func (p *parser) showGrants() Statement {
	s := new(ShowGrants)
	if p.accept("FOR") {
		s.For = p.account()
	}
	if p.accept("USING") {
		s.Using = list(p, p.account)
	}
	return s
}
