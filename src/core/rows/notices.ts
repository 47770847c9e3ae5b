import type { Archive } from '../archive/archive.ts';
import type { Notice } from '../base/errors.ts';

/** A dump of thousands of tables may have the same thing to say of each. */
const MAX_OF_A_KIND = 5;

/** Adds what only reading the rows could show to the notices of the dump, which every command and view passes on. */
export function noticeOnce({ notices }: Archive, notice: Notice): void {
  const alike = notices.filter(({ code }) => code === notice.code);
  if (alike.length > MAX_OF_A_KIND || alike.some(({ message }) => message === notice.message)) return;
  const isLast = alike.length === MAX_OF_A_KIND;
  notices.push(
    isLast ? { ...notice, message: `${notice.message} Further such tables are not named.` } : notice,
  );
}
