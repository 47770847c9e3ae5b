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
