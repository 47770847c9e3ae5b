import type { Raw } from '../../base/bytes.ts';
import { decodeRaw, UTF8 } from '../../base/encoding.ts';
import { DumpError, type Notice } from '../../base/errors.ts';
import { plural } from '../../base/format.ts';

const SHOWN_LINES = 5;
const SHOWN_LENGTH = 200;
const MOST_PROBLEMS = 100;

/** What the pass has to tell, with each kind of notice given once. */
export class Findings {
  readonly notices: Notice[] = [];
  readonly problems: DumpError[] = [];
  private readonly messages: string[] = [];
  private messageCount = 0;

  /** A later notice of the same code replaces the text of the earlier one. */
  notice({ code, message }: Notice): void {
    const known = this.notices.find((notice) => notice.code === code);
    if (known) known.message = message;
    else this.notices.push({ code, message });
  }

  problem(error: DumpError): void {
    if (this.problems.length < MOST_PROBLEMS) this.problems.push(error);
  }

  /** A line that is neither SQL nor a comment, such as a warning that was saved with the dump. */
  strayLine(line: Raw, offset: number): void {
    if (line.includes('\0')) {
      this.problem(
        new DumpError('corrupt', 'The file has binary bytes where a statement should be.', { offset }),
      );
      return;
    }
    if (/^pg_dump(?:all)?: (?:error:|\[archiver|Dumping the contents .* failed)/.test(line)) {
      this.problem(new DumpError('corrupt', `The dump failed while it was made: ${shown(line)}`, { offset }));
    }
    if (++this.messageCount <= SHOWN_LINES) this.messages.push(shown(line));
    const lines = this.messages.join(' | ') + (this.messageCount > SHOWN_LINES ? ' | ...' : '');
    this.notice({
      code: 'messages',
      message: `Skipped ${plural(this.messageCount, 'line')} of text that is not SQL, which psql would trip over: ${lines}`,
    });
  }
}

function shown(line: Raw): string {
  return decodeRaw(line.slice(0, SHOWN_LENGTH), UTF8).replace(/\p{Cc}/gu, ' ');
}
