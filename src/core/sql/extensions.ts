/*
 * A dump holds only the CREATE EXTENSION, and not what it makes. This is what well-known extensions make besides the
 * names that start with their own. A function is listed with its opening bracket.
 */
const MEMBERS = new Map(
  Object.entries({
    amcheck: /^(?:bt|gin)_index_|^verify_heapam/,
    btree_gin: /^gin\b/,
    btree_gist: /^(?:gist|overlaps)\b|^gist_(?!trgm|hstore|ltree|cube|seg|geo|_)|^<->$/,
    earthdistance: /^(?:earth\b|earth_|ll_to_earth|gc_to_sec|sec_to_gc|l(?:at|ong)itude\(|<@>$)/,
    fuzzystrmatch: /^(?:daitch_mokotoff|difference\(|d?metaphone|levenshtein|(?:text_)?soundex)/,
    hstore:
      /hstore|^(?:[as](?:keys|vals)|(?:is)?defined|each|exist(?:s_a\w+)?|isexists|slice|tconvert|populate_record)\(/,
    intagg: /^int_array_/,
    intarray:
      /^(?:query_int|gi(?:st|n)__int|(?:sort(?:_asc|_desc)?|uniq|idx|icount|subarray|intset)\(|(?:[-+#|&]|@@|&&|@>|<@)$)/,
    isn: /^(?:ean13|isn_|is[bms]n|upc\b|(?:is|make)_valid\()/,
    lo: /^lo(?:$|_manage|_oid)/,
    ltree: /ltree|^(?:lquery|ltxtq|(?:index|lca|nlevel|subpath)\()/,
    pageinspect:
      /^(?:(?:brin|bt|fsm|gin|gist|hash|heap)_\w*(?:page|meta|revmap|bitmap|infomask)|get_raw_page|page_(?:checksum|header)|tuple_data_split)/,
    pg_freespacemap: /^pg_freespace/,
    pg_logicalinspect: /^pg_get_logical_snapshot/,
    pg_prewarm: /^autoprewarm_/,
    pg_surgery: /^heap_force_/,
    pg_trgm: /trgm|similarity(?:\(|_)|^(?:set|show)_limit\(|^<*%>*$|^<+->+$/,
    pg_visibility: /^pg_(?:check_(?:frozen|visible)|truncate_visibility)/,
    pg_walinspect: /^pg_get_wal_(?:block|record|stats)/,
    pgcrypto:
      /^(?:(?:(?:de|en)?crypt(?:_iv)?|(?:de)?armor|digest|hmac|fips_mode|gen_salt|gen_random_bytes)\(|pgp_)/,
    pgstattuple: /^(?:pg_relpages|pgstat\w*index)/,
    refint: /^check_(?:foreign|primary)_key\(/,
    seg: /^(?:gist_)?seg(?:$|_)/,
    cube: /^(?:gist_)?cube/,
    sslinfo: /^ssl_\w+\(/,
    tablefunc: /^(?:connectby|crosstab|normal_rand)/,
    tcn: /^triggered_change_notification/,
    tsm_system_rows: /^system_rows\(/,
    tsm_system_time: /^system_time\(/,
    'uuid-ossp': /^uuid_(?:generate|nil|ns)/,
    xml2: /^(?:xml_(?:encode_special_chars|valid)|xpath_(?!exists)|xslt_process)/,
    postgis:
      /^(?:geometry|geography|box[23]d|st_|spatial_ref_sys|addgeometrycolumn|find_srid|\w+_geo(?:metry|graphy)_ops)/,
    timescaledb: /^(?:_timescaledb_|time_bucket|(?:first|last|locf|interpolate|histogram)\()/,
    vector:
      /^(?:halfvec|sparsevec|hnsw|ivfflat|(?:l[12]|cosine|hamming|jaccard)_distance|inner_product|binary_quantize|l2_norm|subvector)/,
  }),
);
/** All that these make starts with their name. */
const SELF_NAMED = new Set(
  `autoinc bloom citext dblink dict_int dict_xsyn file_fdw insert_username moddatetime pg_buffercache pg_stat_statements
  pgrowlocks plpgsql postgres_fdw unaccent`.split(/\s+/),
);

export function isKnownExtension(extension: string): boolean {
  return MEMBERS.has(extension) || SELF_NAMED.has(extension);
}

/** Whether an extension is likely to make a function, type, operator or schema of this name. */
export function provides(extension: string, name: string, called = false): boolean {
  const members = MEMBERS.get(extension);
  if (members?.test(name) || (called && members?.test(`${name}(`))) return true;
  // `lo` and `seg` start too many other words, and pg_cron makes the schema cron.
  return (
    (extension.length > 3 && name.startsWith(extension)) || name === extension.replace(/^(?:pg|postgis)_/, '')
  );
}

/** Whether an extension cannot be created without another, as `postgis_raster` or `hstore_plperl` cannot. */
export function requires(extension: string, other: string): boolean {
  return extension === 'earthdistance'
    ? other === 'cube'
    : extension !== other && extension.split('_').includes(other);
}
