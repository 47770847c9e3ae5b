import { quoteBody } from '../base/quoting.ts';

/** Syntax that pg_dump writes, and that servers before `since` refuse. */
export interface Rule {
  since: number;
  /** The types of the entries that can have it. */
  types: RegExp;
  /** As `replaceCode` takes it. */
  pattern: RegExp;
  /** What stands in for it. Without this, the whole entry is left out. */
  replacement?: (match: string, ...groups: string[]) => string;
  /** What the user is told is missing. Without this, the replacement means the same. */
  lost?: string;
  /** The pattern sees nothing inside brackets. */
  outermost?: boolean;
  /** The object would show more than it did, so nobody is given access. */
  dropsPrivileges?: boolean;
}

const TABLE = /^(?:FOREIGN )?TABLE$/;
const KEY = /^(?:INDEX|CONSTRAINT|TABLE)$/;
const QUERY = /VIEW$|^(?:RULE|POLICY|FUNCTION|PROCEDURE|INDEX|CHECK CONSTRAINT|DEFAULT|DOMAIN)$/;

function removed(since: number, types: RegExp, pattern: RegExp, lost?: string): Rule {
  return { since, types, pattern, replacement: () => '', lost };
}

function refused(since: number, types: RegExp, pattern: RegExp, lost: string): Rule {
  return { since, types, pattern, lost };
}

/** One of `(a = 1, b = 2)`, wherever it stands in the list. */
function option(since: number, types: RegExp, name: string, lost?: string): Rule {
  const item = `(?:${name})\\s*=\\s*[^\\s,)]+`;
  return removed(since, types, new RegExp(`\\sWITH\\s*\\(${item}\\)|,\\s*${item}|\\b${item},\\s*`), lost);
}

/** In the order that they are tried. */
export const RULES: Rule[] = [
  refused(19, /^PROPERTY GRAPH$/, /^CREATE/, 'property graphs'),
  refused(19, /^PUBLICATION$/, /\bEXCEPT\b|\bFOR ALL SEQUENCES/, 'EXCEPT or ALL SEQUENCES'),
  removed(19, /^PUBLICATION$/, /, ALL SEQUENCES/, 'ALL SEQUENCES'),
  option(
    19,
    /^SUBSCRIPTION$/,
    'retain_dead_tuples|max_retention_duration|wal_receiver_timeout',
    'their newer options',
  ),
  refused(19, /^SUBSCRIPTION$/, /^CREATE SUBSCRIPTION \S+ SERVER\b/, 'subscriptions to a foreign server'),
  refused(19, QUERY, /\bIGNORE NULLS\b/, 'IGNORE NULLS'),

  refused(18, /CONSTRAINT$/, /\bNOT ENFORCED\b/, 'NOT ENFORCED'),
  refused(18, /CONSTRAINT$/, /\bWITHOUT OVERLAPS\b|, PERIOD \S/, 'temporal keys'),
  refused(18, /CONSTRAINT$/, /\bADD (?:CONSTRAINT \S+ )?NOT NULL\b/, 'NOT NULL … NOT VALID'),
  removed(18, TABLE, /(?<=\bNOT NULL) NO INHERIT/, 'NO INHERIT of NOT NULL'),
  option(18, /^PUBLICATION$/, 'publish_generated_columns', 'publish_generated_columns'),

  removed(17, TABLE, /\bALTER TABLE \S+ SET ACCESS METHOD \S+;/),
  removed(17, /^(?:FUNCTION|PROCEDURE)$/, / SET transaction_timeout TO '_*'/, 'transaction_timeout'),
  removed(17, /PROPERTIES$|^ROLE$/, /\bALTER [^;]* SET transaction_timeout TO [^;]*;/, 'transaction_timeout'),
  removed(
    17,
    /ACL$/,
    /\b(?:ALTER DEFAULT [^;]*?)?(?:GRANT|REVOKE) MAINTAIN ON [^;]*;|,\s*MAINTAIN\b(?=[,\s])|(?<=GRANT|REVOKE) MAINTAIN,/,
    'the MAINTAIN privilege',
  ),
  removed(17, /^DATABASE$/, / LOCALE_PROVIDER = builtin| BUILTIN_LOCALE = '_*'/, 'their builtin locale'),
  {
    since: 17,
    types: /^COLLATION$/,
    pattern: /provider = builtin, locale = '_*'/,
    replacement: () => "provider = libc, locale = 'C'",
    lost: 'their builtin locale, and are C',
  },
  refused(17, /^EVENT TRIGGER$/, /\bON login\b/, 'login triggers'),
  option(17, /^SUBSCRIPTION$/, 'failover', 'failover'),
  refused(17, QUERY, /\bAT LOCAL\b/, 'AT LOCAL'),

  removed(16, /^DATABASE$/, / ICU_RULES = '_*'/, 'their ICU rules'),
  option(16, /^COLLATION$/, 'rules', 'their ICU rules'),
  refused(16, /^ROLE MEMBERSHIP$/, /\b(?:INHERIT|SET) FALSE\b/, 'membership without INHERIT or SET'),
  removed(16, /^ROLE MEMBERSHIP$/, /(?: WITH|,) INHERIT TRUE/),
  option(16, /^SUBSCRIPTION$/, 'origin|password_required|run_as_owner', 'their newer options'),
  {
    since: 16,
    types: /^SUBSCRIPTION$/,
    pattern: /streaming = parallel/,
    replacement: () => 'streaming = on',
  },
  refused(16, QUERY, /\bIS (?:NOT )?JSON\b|\bJSON_(?:ARRAY|OBJECT)\s*\([^;]*\bRETURNING\b/, 'SQL/JSON'),

  removed(15, /^DATABASE$/, / ICU_LOCALE = '_*'/, 'their ICU locale, so text may sort in another order'),
  removed(15, /^DATABASE$/, / (?:LOCALE_PROVIDER|COLLATION_VERSION) = [^\s;]+/),
  removed(15, KEY, / NULLS NOT DISTINCT/, 'NULLS NOT DISTINCT'),
  {
    since: 15,
    types: /^FK CONSTRAINT$/,
    pattern: /( ON DELETE SET \w+\s*\(_*\))/,
    outermost: true,
    replacement: () => '',
    lost: 'their ON DELETE rule for some columns',
  },
  {
    ...option(
      15,
      /^(?:VIEW|RULE)$/,
      'security_invoker',
      "security_invoker, and so their privileges: they run with their owner's rights",
    ),
    dropsPrivileges: true,
  },
  removed(
    15,
    /^SEQUENCE$/,
    /(?<=^CREATE) UNLOGGED| (?:UN)?LOGGED(?= START)|\bALTER SEQUENCE \S+ SET (?:UN)?LOGGED;/,
  ),
  refused(15, /^PUBLICATION TABLES IN SCHEMA$/, /^ALTER/, 'TABLES IN SCHEMA'),
  refused(15, /^PUBLICATION TABLE$/, /\(/, 'row filters or column lists'),
  refused(15, /^ACL$/, /\bON PARAMETER\b/, 'privileges on parameters'),
  option(15, /^SUBSCRIPTION$/, 'two_phase|disable_on_error', 'their newer options'),

  {
    since: 14,
    types: /^(?:FUNCTION|PROCEDURE)$/,
    pattern: /\bBEGIN ATOMIC\b([^]*)\bEND(?=;\s*$)|\bRETURN ([^]*)(?=;\s*$)/,
    outermost: true,
    replacement: (_, body, value) =>
      `AS ${quoteBody(value ? `SELECT ${value}` : body.replace(/^(\s*)RETURN /m, '$1SELECT '), '_')}`,
  },
  {
    since: 14,
    types: /^(?:PROCEDURE|ACL|COMMENT)$/,
    pattern: /(?<=\bPROCEDURE [^;]*[(,]\s*)OUT\b/,
    replacement: () => 'INOUT',
  },
  removed(
    14,
    /TABLE$|^MATERIALIZED VIEW$/,
    /\bALTER TABLE [^;]* SET COMPRESSION \w+;/,
    'the compression of their columns',
  ),
  option(14, /^TYPE$/, 'multirange_type_name|subscript'),
  refused(14, /^STATISTICS$/, /\bON [^;]*\(/, 'statistics on expressions'),
  refused(
    14,
    QUERY,
    /\bSEARCH (?:DEPTH|BREADTH) FIRST\b|\) CYCLE \S|\bGROUP BY DISTINCT\b/,
    'SEARCH, CYCLE or GROUP BY DISTINCT',
  ),
  refused(14, /^(?:ROLE MEMBERSHIP|ACL)$/, /\bpg_(?:database_owner|(?:read|write)_all_data)\b/, 'that role'),
  option(14, /^SUBSCRIPTION$/, 'binary|streaming'),

  {
    since: 13,
    types: /^DATABASE$/,
    pattern: /\bLOCALE = ('_*')/,
    replacement: (_, locale) => `LC_COLLATE = ${locale} LC_CTYPE = ${locale}`,
  },
  option(13, /^PUBLICATION$/, 'publish_via_partition_root', 'publish_via_partition_root'),
  option(13, KEY, 'deduplicate_items|autovacuum_vacuum_insert_\\w+'),
  removed(13, /^STATISTICS$/, /\bALTER STATISTICS \S+ SET STATISTICS \d+;/),
  refused(13, QUERY, /\bWITH TIES\b/, 'WITH TIES'),

  refused(12, /^ACCESS METHOD$/, /\bTYPE TABLE\b/, 'table access methods'),
  option(12, /^COLLATION$/, 'deterministic', 'their nondeterministic comparison'),
  removed(12, /^STATISTICS$/, / \(mcv\)|, mcv(?=\))/),
  removed(12, QUERY, /(?<=\bAS)(?: NOT)? MATERIALIZED(?= \()/),

  refused(11, /^PROCEDURE$/, /^CREATE/, 'procedures'),
  { since: 11, types: /TRIGGER$/, pattern: /\bEXECUTE FUNCTION\b/, replacement: () => 'EXECUTE PROCEDURE' },
  {
    since: 11,
    types: /^(?:INDEX|CONSTRAINT)$/,
    pattern: / INCLUDE \(_*\)/,
    outermost: true,
    replacement: () => '',
    lost: 'INCLUDE',
  },
  removed(11, /^AGGREGATE$/, /,\s*M?FINALFUNC_MODIFY = \w+/),
  removed(11, /^PUBLICATION$/, / WITH \(publish = '_*'\)(?<=_{24,}'\))/),
];

const words = (since: number, list: string): [string, number][] =>
  list.split(/\s+/).map((word) => [word, since]);

/** The versions that brought built-in functions, which end in their bracket, and types and collations. */
export const BUILT_IN = new Map([
  ...words(19, 'oid8 regdatabase graph_table('),
  ...words(
    18,
    'uuidv4( uuidv7( array_sort( array_reverse( casefold( crc32( crc32c( gamma( lgamma( pg_unicode_fast',
  ),
  ...words(
    17,
    `json_table( json_exists( json_query( json_value( json_scalar( json_serialize( uuid_extract_timestamp(
    uuid_extract_version( to_bin( to_oct( xmltext( pg_basetype( unicode_assigned( pg_c_utf8`,
  ),
  ...words(
    16,
    `any_value( array_sample( array_shuffle( date_add( date_subtract( erf( erfc( random_normal( pg_input_is_valid(
    json_arrayagg( json_objectagg( json_agg_strict( jsonb_agg_strict( json_object_agg_strict( jsonb_object_agg_strict(
    json_object_agg_unique( jsonb_object_agg_unique(`,
  ),
  ...words(15, 'regexp_count( regexp_instr( regexp_like( regexp_substr('),
  ...words(
    14,
    `date_bin( string_to_table( trim_array( bit_count( bit_xor( unistr( range_agg( range_intersect_agg( multirange(
    int4multirange int8multirange nummultirange tsmultirange tstzmultirange datemultirange anymultirange`,
  ),
  ...words(
    13,
    `gen_random_uuid( gcd( lcm( min_scale( trim_scale( normalize( pg_current_xact_id( xid8 pg_snapshot regcollation
    anycompatible anycompatiblearray`,
  ),
  ...words(
    12,
    'jsonpath jsonb_path_exists( jsonb_path_match( jsonb_path_query( jsonb_path_query_array( jsonb_path_query_first( log10(',
  ),
  ...words(11, 'starts_with( sha224( sha256( sha384( sha512( websearch_to_tsquery('),
]);
