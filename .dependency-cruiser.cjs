// Each folder imports only from those on later lines, and no files import each other in a circle.
const ELECTRON = [
  ['desktop', 'cli'],
  ['api'],
  ['drill'],
  ['run'],
  ['survey', 'steps'],
  ['supervisors'],
  ['etcd', 'kubernetes', 'certificates'],
  ['inventory'],
  ['host'],
  ['ssh'],
];
const SHARED = [
  ['testing'],
  ['report'],
  ['journal'],
  ['planner'],
  ['diagnosis'],
  ['queries'],
  ['distributions'],
  ['formats', 'kubeadm'],
  ['model'],
];

function inOrder(root, lines) {
  return lines.flatMap((line, at) =>
    line.map((folder) => {
      const allowed = [folder, ...lines.slice(at + 1).flat()];
      return {
        name: `${root}/${folder} imports only from below it`,
        from: { path: `^${root}/${folder}/` },
        to: { path: `^${root}/[^/]+/`, pathNot: `^${root}/(${allowed.join('|')})/` },
      };
    }),
  );
}

const unlisted = (root, lines) => ({
  name: `each folder of ${root} has its place in the order`,
  from: { path: `^${root}/[^/]+/`, pathNot: `^${root}/(${lines.flat().join('|')})/` },
  to: {},
});

module.exports = {
  forbidden: [
    { name: 'no circles', from: {}, to: { circular: true } },
    ...inOrder('electron', ELECTRON),
    ...inOrder('shared', SHARED),
    unlisted('electron', ELECTRON),
    unlisted('shared', SHARED),
    {
      name: 'loose files are below every folder',
      from: { path: '^(electron|shared)/[^/]+$', pathNot: '^shared/api' },
      to: { path: '^$1/[^/]+/' },
    },
  ].map((rule) => ({ ...rule, severity: 'error' })),
  options: { tsPreCompilationDeps: true, exclude: 'node_modules|\\.test\\.tsx?$' },
};
