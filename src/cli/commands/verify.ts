import { DumpError } from '../../core/base/errors.ts';
import { withoutSecrets } from '../../core/base/url.ts';
import { CheckError } from '../../core/features/verify/check.ts';
import { problemOf } from '../../library/reports.ts';
import type { Verification, VerifyOptions } from '../../library/types.ts';
import { expectationsOf, parseLimits, verify } from '../../library/verify.ts';
import { STANDARD_INPUT } from '../../node/open.ts';
import { defineCommand } from '../command.ts';
import { DUMP_OPTIONS, JSON_OPTION } from '../common-options.ts';
import { toJson } from '../text.ts';
import { asJUnit, asText, errorAsJUnit } from '../verify-reports.ts';
import { announceFullRead, withFile } from '../with-dump.ts';

export const command = defineCommand({
  arguments: ['FILE'],
  description:
    'Reads all of the dump, gives a verdict for it and for each table, and checks what is expected of it.\nExit status: 0 sound, 1 damaged, still being written or failing a check, 2 unreadable.',
  options: {
    against: {
      value: 'FILE',
      help: 'Fail if a table has vanished or shrunk since this dump, or this report of --json',
    },
    'max-shrink': { value: 'PERCENT', help: 'Let each table lose this much of its rows, such as 5%' },
    'max-age': { value: 'DURATION', help: 'Fail unless the dump is known to be younger, such as 26h' },
    'dump-timezone': { value: 'ZONE', help: 'The zone of the machine that ran pg_dump, for --max-age' },
    'require-rows': {
      value: 'TABLE',
      multiple: true,
      help: 'Fail if this table has no rows; may be repeated',
    },
    'trial-restore': { help: 'Restore into an embedded PostgreSQL, and list every error' },
    quiet: { short: 'q', help: 'Say nothing if the dump is sound' },
    ...DUMP_OPTIONS,
    ...JSON_OPTION,
    junit: { help: 'Write JUnit XML' },
  },
  conflicts: [['json', 'junit']],
  async run([path], options, console) {
    const { against, json, junit } = options;

    if (path === STANDARD_INPUT && against === STANDARD_INPUT)
      throw new DumpError('usage', 'Only one of the two can come from standard input.');
    const wanted: VerifyOptions = {
      ...console.job,
      against,
      maxShrink: options['max-shrink'],
      maxAge: options['max-age'],
      dumpTimeZone: options['dump-timezone'],
      requireRows: options['require-rows'],
      trialRestore: options['trial-restore'],
    };
    parseLimits(wanted);
    const name =
      withoutSecrets(path!)
        .replace(/\?\u2026$/, '')
        .split(/[\\/]/)
        .findLast(Boolean) ?? '';

    let verification: Verification;
    try {
      verification = await withFile(
        path!,
        { ...options, rereads: wanted.trialRestore },
        console,
        async (dump) => {
          const expected = await expectationsOf(dump, wanted);
          if (expected.against?.isDump) console.protect(against!);
          announceFullRead(dump, console);
          return verify(dump, expected, console.job);
        },
      );
    } catch (error) {
      if (!(error instanceof DumpError) || error.code === 'cancelled') throw error;
      // It is not known yet whether this is a dump, or a report that may be replaced.
      if (against !== undefined) console.protect(against);
      if (junit) await console.output(errorAsJUnit(name, error.describe()));
      else if (!json || error instanceof CheckError) throw error;
      else
        await console.output(
          toJson({ verdict: 'unreadable', checksummed: false, problems: [problemOf(error)], tables: [] }),
        );
      return 2;
    }
    const sound = verification.verdict === 'sound';
    if (!sound || !options.quiet)
      await console.output(
        json ? toJson(verification) : junit ? asJUnit(name, verification) : asText(verification),
      );
    return sound ? 0 : 1;
  },
});
