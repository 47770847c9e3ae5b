// How to open a dump, as the library and the editor let a user choose.

export interface DumpChoice {
  /** One dump of a zip or tar that holds several. */
  member?: string;
  /** One database of a pg_dumpall file. */
  database?: string;
  /** Takes plain SQL that lacks pg_dump's closing line for whole. */
  assumeComplete?: boolean;
}

export interface Keys {
  /** Files of age identities. */
  identities?: readonly string[];
  /** For age or gpg. A function is called only if one is needed, and gives nothing if it cannot be had. */
  passphrase?: string | (() => Promise<string | undefined>);
  /** A shell command that takes the file on standard input, and writes the dump. It runs again for each pass. */
  via?: string;
}

export interface CacheOptions {
  /** Whether to read and write the index cache. It is on unless this is false. */
  cache?: boolean;
  cacheDirectory?: string;
}

export interface ReadingOptions extends DumpChoice, Keys, CacheOptions {
  /** Overrides the encoding that the dump declares. */
  encoding?: string;
  /** Shows the values of a script as they are typed, without running it. */
  asWritten?: boolean;
}
