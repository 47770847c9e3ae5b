import type { Dump } from '../../core/archive/dump.ts';
import { DumpError, isDamage } from '../../core/base/errors.ts';
import type { SafeCopy } from '../../core/features/mask/safe-copy.ts';
import { formatRules, suggestRules } from '../../core/features/mask/suggest.ts';
import { dumpPathOf } from '../../node/open.ts';
import { prepareSafeCopy, SECRET_VARIABLE, writeSafeCopy } from '../../node/safe-copy.ts';
import { defineCommand, type Console, type OptionValues } from '../command.ts';
import { DUMP_OPTIONS, readText, TIME_ZONE_OPTION } from '../common-options.ts';
import { errorLines } from '../text.ts';
import { withFile } from '../with-dump.ts';

const OPTIONS = {
  suggest: { help: 'Write rules for the columns that look personal, to read and edit' },
  rules: { value: 'RULES', help: 'The rules file, in YAML or JSON' },
  ...TIME_ZONE_OPTION,
  'no-owner': { short: 'O', help: 'In SQL, leave out the owners of objects' },
  'no-privileges': { short: 'x', help: 'In SQL, leave out GRANT and REVOKE' },
  'restrict-key': { value: 'KEY', help: 'The key for \\restrict, instead of a random one' },
  ...DUMP_OPTIONS,
  file: { short: 'f', value: 'OUT', help: 'Write a custom archive, or SQL if the name ends in .sql' },
} as const;

export const command = defineCommand({
  arguments: ['FILE'],
  description: `Writes a copy with personal data masked, as SQL unless -f names an archive. If the original of an
email, phone or hash column would be anywhere in it, nothing is written and the exit status is 1.
Set ${SECRET_VARIABLE} to get the same masks on every run.`,
  options: OPTIONS,
  async run([path], options, console) {
    if (!options.suggest === (options.rules === undefined)) {
      throw new DumpError('usage', 'Give either --rules RULES or --suggest.', {
        hint: 'Start with "dumpscope mask FILE --suggest > rules.yml".',
      });
    }
    if (path === '-' && options.rules === '-')
      throw new DumpError('usage', 'The dump and the rules cannot both come from standard input.');
    const rules = options.rules === undefined ? undefined : readText(options.rules);
    // Running a script would store its rows on the disk.
    return withFile(path!, { ...options, rereads: true }, console, async (dump) => {
      if (rules === undefined) {
        await console.output(formatRules(await suggestRules(dump.archive, console.job)));
        return 0;
      }
      try {
        const copy = await write(dump, path!, rules, options, console);
        for (const line of copy.summary()) console.warn(line);
        return 0;
      } catch (error) {
        if (!(error instanceof DumpError) || (error.code !== 'leak' && !isDamage(error))) throw error;
        for (const line of errorLines(error, error.details.hint ?? 'No copy was made.')) console.warn(line);
        return 1;
      }
    });
  },
});

async function write(
  dump: Dump,
  path: string,
  rules: string,
  options: OptionValues<typeof OPTIONS>,
  console: Console,
): Promise<SafeCopy> {
  const { file } = options;
  const { job } = console;
  const masking = { rules, secret: process.env[SECRET_VARIABLE], timeZone: options.timezone };
  const script = {
    noOwner: options['no-owner'],
    noPrivileges: options['no-privileges'],
    restrictKey: options['restrict-key'],
  };
  if (file !== undefined && file !== '-')
    return writeSafeCopy(dump, dumpPathOf(path), file, { ...masking, script, overwrite: true }, job);
  const copy = await prepareSafeCopy(dump, masking, job);
  await copy.check(job);
  await console.output(copy.script(script, job));
  return copy;
}
