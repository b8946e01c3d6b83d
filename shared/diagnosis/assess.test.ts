import { describe, expect, it } from 'vitest';
import { aSurvey, assessSurvey } from '../testing/survey';
import { problemsIn, verdictOf } from './verdict';

const problems = (assessment) => problemsIn(assessment.findings).map(({ id, hosts }) => `${id} ${hosts}`);

describe('assess', () => {
  it.each([
    [{ n1: 'up', n2: 'up', n3: 'up', n4: 'spare' }, 'held', []],
    [{ n1: 'up', n2: 'up', n3: 'stopped' }, 'held', ['member-down n3']],
    [{ n1: 'up', n2: 'up', n3: 'wiped' }, 'held', ['member-wiped n3']],
    [{ n1: 'up', n2: 'up', n3: 'blank' }, 'held', ['member-wiped n3']],
    [{ n1: 'up', n2: 'up', n3: 'unreachable' }, 'held', ['host-unreachable n3', 'stale-member n3']],
    [{ n1: 'up', n2: 'alive-to-peers', n3: 'alive-to-peers' }, 'held', ['host-unreachable n2', 'host-unreachable n3']],
  ] as const)('%j', (conditions, quorum, expected) => {
    const assessment = assessSurvey(aSurvey(conditions));
    expect([assessment.clusters[0].quorum, problems(assessment)]).toEqual([quorum, expected]);
    expect(verdictOf(assessment) === 'healthy').toBe(expected.length === 0);
  });

  it('leads with lost quorum when a majority is silent to its peers', () => {
    const assessment = assessSurvey(aSurvey({ n1: 'up', n2: 'unreachable', n3: 'unreachable' }));
    expect(problems(assessment)[0]).toBe('quorum-lost n2,n3');
    expect(assessment.headline).toContain('1 of 3 voters up, 2 needed');
  });

  it('never takes a broken VPN for lost quorum', () => {
    const assessment = assessSurvey(aSurvey({ n1: 'unreachable', n2: 'unreachable', n3: 'unreachable' }));
    expect(assessment.clusters[0].quorum).toBe('unknown');
    expect(problems(assessment)).toEqual(['n1', 'n2', 'n3'].map((host) => `host-unreachable ${host}`));
  });

  it('does not judge members that nobody could ask about', () => {
    const hosts = aSurvey({ n1: 'stopped', n2: 'unreachable', n3: 'unreachable' });
    hosts[0].etcd[0].peers = [];
    expect(assessSurvey(hosts).clusters[0].quorum).toBe('unknown');
  });

  it('counts members, and not the hosts of the inventory', () => {
    const assessment = assessSurvey(aSurvey({ n1: 'up', n4: 'spare', n5: 'spare' }));
    expect(assessment.clusters[0]).toMatchObject({ voters: 1, quorum: 'held' });
    expect(assessment.states.map(({ state }) => state)).toEqual(['healthy', 'spare', 'spare']);
  });
});
