import type { ClusterLocale } from '../io/postgres-backend.ts';

// PGlite has only ICU's root collation, and its C library orders every locale by code point.

export type Provider = 'libc' | 'icu' | 'builtin';

export interface Collation {
  /** For people, such as `en_US.UTF-8` or `ICU en-US`. */
  name: string;
  /** The nearest that a cluster can have as its default. */
  cluster: ClusterLocale;
  /** The nearest that ICU can give, unless it orders by code point. */
  icuLocale: string | undefined;
  /** Whether `icuLocale` orders as the original does. */
  isExact: boolean;
}

/** The languages that CLDR orders as the root does. */
const UNTAILORED = /^(und|root|en|de|fr|ga|id|it|ms|nl|pt|sw|xh|zu)?$/;
const TAILORED_VARIANT = /^fr[-_]CA|POSIX|[-@;](co-|collation=|kr-|colreorder=|va-)/i;

/** The bundled ICU understands the options of a locale only in their older spelling. */
const OPTIONS: Record<string, string> = {
  ks: 'colStrength',
  ka: 'colAlternate',
  kb: 'colBackwards',
  kc: 'colCaseLevel',
  kf: 'colCaseFirst',
  kk: 'colNormalization',
  kn: 'colNumeric',
  kv: 'kv',
};
const VALUES: Record<string, string> = {
  level1: 'primary',
  level2: 'secondary',
  level3: 'tertiary',
  level4: 'quaternary',
  identic: 'identical',
  noignore: 'non-ignorable',
  true: 'yes',
  false: 'no',
};
/** glibc passes over spaces and punctuation at first, as ICU does when it shifts them. */
const LIKE_GLIBC = 'und@colAlternate=shifted;colStrength=quaternary';

/**
 * For a database whose glibc locale ICU stands in for. glibc changes the case of each letter by itself, so that `ß`
 * stays as it is, and so does `pg_c_utf8`. ASCII, for which all agree, takes the quick way.
 */
const GLIBC_CASE_FUNCTIONS = ['upper', 'lower', 'initcap']
  .map((name) => {
    const [native, exact] = [`pg_catalog.icu_${name}`, `pg_catalog.glibc_${name}`];
    const header = '(text) RETURNS text IMMUTABLE PARALLEL SAFE';
    const quick = name === 'initcap' ? 'false' : 'octet_length($1) = length($1)';
    return `UPDATE pg_proc SET proname = 'icu_${name}' WHERE oid = 'pg_catalog.${name}(text)'::regprocedure;
      CREATE FUNCTION ${exact}${header} LANGUAGE plpgsql AS $$BEGIN
        IF pg_collation_for($1) = '"default"' THEN RETURN ${native}($1 COLLATE pg_c_utf8); END IF;
        RETURN ${native}($1); END$$;
      CREATE FUNCTION pg_catalog.${name}${header} LANGUAGE sql
        AS $$SELECT CASE WHEN ${quick} THEN ${native}($1) ELSE ${exact}($1) END$$;`;
  })
  .join('');

/** What a new server needs to run before it can stand in for this collation. */
export function setUpSql({ cluster }: Collation): string {
  return cluster === 'icu_shifted' ? GLIBC_CASE_FUNCTIONS : '';
}

export function collationOf(provider: Provider, locale: string): Collation {
  if (provider === 'icu') {
    const options = locale.split('@')[1] ?? olderOptions(locale);
    return {
      name: `ICU ${locale}`,
      cluster: 'icu',
      icuLocale: options ? `und@${options}` : 'und',
      isExact: UNTAILORED.test(locale.split(/[-_@.]/)[0]!) && !TAILORED_VARIANT.test(locale),
    };
  }
  if (provider === 'libc' && !/^(C|POSIX)(\.|$)/.test(locale))
    return { name: locale, cluster: 'icu_shifted', icuLocale: LIKE_GLIBC, isExact: false };
  const cluster = /^(C|POSIX)$/.test(locale) ? 'c' : 'c_utf8';
  return { name: locale, cluster, icuLocale: undefined, isExact: true };
}

function olderOptions(languageTag: string): string {
  const pairs = (languageTag.split('-u-')[1] ?? '').matchAll(/\b(k\w)(?:-(\w{3,}))?/g);
  return [...pairs]
    .flatMap(([, key, value = 'true']) => (OPTIONS[key!] ? `${OPTIONS[key!]}=${VALUES[value] ?? value}` : []))
    .join(';');
}

/** What a server's `initdb` would have made under this name, as in `COLLATE "de-DE-x-icu"`. */
export function predefinedCollation(name: string): Collation | undefined {
  if (name.endsWith('-x-icu')) return collationOf('icu', name.slice(0, -'-x-icu'.length));
  return /^([a-z]{2,3}_[A-Z]{2}|C\.utf-?8$)/i.test(name) ? collationOf('libc', name) : undefined;
}
