import type { Raw } from '../../base/bytes.ts';
import { decodeRaw, UTF8 } from '../../base/encoding.ts';
import { DumpError, type Notice } from '../../base/errors.ts';
import { plural } from '../../base/format.ts';

const SHOWN_LINES = 5;
const SHOWN_LENGTH = 200;
const MAX_PROBLEMS = 100;

/** What the pass has to tell, with each kind of notice given once. */
export class Findings {
  readonly notices: Notice[] = [];
  readonly problems: DumpError[] = [];
  private readonly messages: string[] = [];
  private readonly changers = new Set<string>();
  private messageCount = 0;

  /** A later notice of the same code replaces the text of the earlier one. */
  notice({ code, message }: Notice): void {
    const known = this.notices.find((notice) => notice.code === code);
    if (known) known.message = message;
    else this.notices.push({ code, message });
  }

  problem(error: DumpError): void {
    if (this.problems.length < MAX_PROBLEMS) this.problems.push(error);
  }

  changedRows(statement: string): void {
    if (this.changers.size < SHOWN_LINES) this.changers.add(statement);
    this.notice({
      code: 'rows-changed',
      message: `The file changes rows with other statements, such as ${[...this.changers].join(', ')}. They are not run: tables show the rows of COPY and INSERT only.`,
    });
  }

  redefined(table: string): void {
    this.notice({
      code: 'redefined',
      message: `The file defines a table more than once (${table}). Each definition has the rows that follow it, and the name stands for the last.`,
    });
  }

  doubledLines(): void {
    this.notice({
      code: 'blank-lines',
      message:
        'A blank line has been added after every line. Values of several lines have gained them too, and tables of one column have gained empty rows.',
    });
  }

  paddedLines(): void {
    this.notice({
      code: 'trailing-spaces',
      message:
        'Spaces have been added at the ends of lines. Values that end a line may have gained them too.',
    });
  }

  /** Gives the error for the rows that would have come from the file. */
  missingFile(file: string, offset: number): DumpError {
    const hint = file.includes('$$PATH$$')
      ? 'This is the restore.sql of a tar dump: open the tar file, or the folder with its toc.dat.'
      : 'Only what is in this file is shown.';
    this.notice({
      code: 'missing-files',
      message: `The script takes rows or statements from other files, which are missing, such as ${file}. ${hint}`,
    });
    return new DumpError('missing-data', `The rows are not in this script, but in the file ${file}.`, {
      offset,
      hint,
    });
  }

  /** A line that is neither SQL nor a comment, such as a warning that was saved with the dump. */
  strayLine(line: Raw, offset: number, byPgDump: boolean): void {
    if (line.includes('\0')) {
      this.problem(
        new DumpError('corrupt', 'The file has binary bytes where a statement should be.', { offset }),
      );
      return;
    }
    if (/^[a-z]+\xc2\xa0.*[;(,]$/i.test(line)) {
      const message =
        'A statement has no-break spaces, as in text copied from a web page, and PostgreSQL cannot read it.';
      this.problem(new DumpError('corrupt', message, { offset, hint: 'Replace them with spaces.' }));
      return;
    }
    if (byPgDump && /[;,]$|\t/.test(line) && !line.startsWith('pg_')) {
      this.problem(
        new DumpError('corrupt', 'A line is part of a statement or a row whose start is lost.', { offset }),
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
