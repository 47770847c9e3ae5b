export interface Kind {
  /** The heading of a group of them. */
  plural: string;
  /** A codicon. */
  icon: string;
}

/** Entry types, in the order that the tree lists them. */
const KINDS = new Map(
  Object.entries<[plural: string, icon: string]>({
    TABLE: ['Tables', 'table'],
    'TABLE DATA': ['Table Data', 'table'],
    'FOREIGN TABLE': ['Foreign Tables', 'remote'],
    VIEW: ['Views', 'eye'],
    'MATERIALIZED VIEW': ['Materialized Views', 'preview'],
    FUNCTION: ['Functions', 'symbol-method'],
    PROCEDURE: ['Procedures', 'symbol-method'],
    AGGREGATE: ['Aggregates', 'symbol-operator'],
    SEQUENCE: ['Sequences', 'symbol-numeric'],
    'SEQUENCE SET': ['Sequence Values', 'symbol-numeric'],
    TYPE: ['Types', 'symbol-class'],
    DOMAIN: ['Domains', 'symbol-interface'],
    INDEX: ['Indexes', 'list-ordered'],
    CONSTRAINT: ['Constraints', 'key'],
    'CHECK CONSTRAINT': ['Check Constraints', 'check'],
    'FK CONSTRAINT': ['Foreign Keys', 'references'],
    TRIGGER: ['Triggers', 'symbol-event'],
    RULE: ['Rules', 'law'],
    POLICY: ['Policies', 'shield'],
    'ROW SECURITY': ['Row Security', 'shield'],
    STATISTICS: ['Extended Statistics', 'graph'],
    'EXTENDED STATISTICS DATA': ['Extended Planner Statistics', 'graph'],
    'STATISTICS DATA': ['Planner Statistics', 'graph'],
    OPERATOR: ['Operators', 'symbol-operator'],
    'OPERATOR CLASS': ['Operator Classes', 'symbol-operator'],
    'OPERATOR FAMILY': ['Operator Families', 'symbol-operator'],
    COLLATION: ['Collations', 'case-sensitive'],
    'TEXT SEARCH DICTIONARY': ['Text Search Dictionaries', 'book'],
    DATABASE: ['Databases', 'database'],
    'DATABASE PROPERTIES': ['Database Properties', 'settings'],
    SCHEMA: ['Schemas', 'symbol-namespace'],
    ROLE: ['Roles', 'account'],
    'ROLE MEMBERSHIP': ['Role Memberships', 'organization'],
    TABLESPACE: ['Tablespaces', 'server'],
    EXTENSION: ['Extensions', 'extensions'],
    'EVENT TRIGGER': ['Event Triggers', 'symbol-event'],
    SERVER: ['Foreign Servers', 'server'],
    PUBLICATION: ['Publications', 'broadcast'],
    SUBSCRIPTION: ['Subscriptions', 'rss'],
    BLOBS: ['Large Object Data', 'file-binary'],
    BLOB: ['Large Objects', 'file-binary'],
    'BLOB METADATA': ['Large Objects', 'file-binary'],
    COMMENT: ['Comments', 'comment'],
    ACL: ['Privileges', 'lock'],
    'DEFAULT ACL': ['Default Privileges', 'lock'],
    STATEMENT: ['Other Statements', 'code'],
    ENCODING: ['Settings', 'settings'],
    STDSTRINGS: ['Settings', 'settings'],
    SEARCHPATH: ['Settings', 'settings'],
  }).map(([type, [plural, icon]], rank) => [type, { plural, icon, rank }]),
);

/** How to show entries of a type, known or not. A lower rank comes first. */
export function kindOf(type: string): Kind & { rank: number } {
  const known = KINDS.get(type);
  if (known) return known;
  const words = type.toLowerCase().replace(/\b[a-z]/g, (letter) => letter.toUpperCase());
  return { plural: words.endsWith('s') ? words : `${words}s`, icon: 'symbol-misc', rank: KINDS.size };
}
