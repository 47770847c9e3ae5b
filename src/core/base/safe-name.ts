const DEVICE = /^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d\xb9\xb2\xb3]) *(\.|$)/i;
/** Characters, each of up to four bytes, that leave room for a suffix within 255 bytes. */
const MAX_STEM = 58;

/** Makes any text the stem of a file name that is safe on every system. */
export function safeStem(name: string): string {
  const cleaned = name.normalize().replace(/[<>:"/\\|?*\p{C}\p{Zl}\p{Zp}]|^[-. ]|[. ]$/gu, '_');
  const fits = new TextEncoder().encode(cleaned).length <= 4 * MAX_STEM;
  const stem = fits ? cleaned : [...cleaned].slice(0, MAX_STEM).join('');
  return stem === '' || DEVICE.test(stem) ? `_${stem}` : stem;
}

/** A dump's file name without the extensions of its format and wrappers. Other dots, as in a date, stay. */
export function dumpStem(fileName: string): string {
  return fileName.replace(
    /(?<=.)(\.(dump|pgdump|dmp|backup|bak|sql|psql|pgsql|txt|tar|tgz|zip|gz|lz4|zstd?|xz|bz2|age|gpg|pgp|asc|enc))+$/i,
    '',
  );
}
