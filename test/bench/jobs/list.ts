import { againstPgRestore, ratio, type BenchJob } from '../job.ts';
import { dumpscope, race } from '../measure.ts';
import { TOC_COMPRESSORS } from '../workloads.ts';

export const jobs: BenchJob[] = [
  {
    id: 'list-wide',
    title: 'List the entries of wide',
    measure: (bench) => againstPgRestore(bench, 'list', 'wide.dump'),
  },
  ...Object.keys(TOC_COMPRESSORS).map((ending): BenchJob => ({
    id: `list-toc-${ending}`,
    title: `List wide from toc.dat.${ending}, over toc.dat`,
    must: 2,
    async measure({ workloads, runs }) {
      const paths = [await workloads.path(`wide-dir-${ending}`), await workloads.path('wide-dir')];
      const [compressed, plain] = await race(
        paths.map((path) => dumpscope('list', path)),
        runs,
      );
      return ratio(compressed!, plain!, 'uncompressed');
    },
  })),
];
