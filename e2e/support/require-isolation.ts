import { networkInterfaces } from 'node:os';

export default function requireIsolation() {
  if (Object.keys(networkInterfaces()).join() !== 'lo') {
    throw new Error('Run specs with "npm run test:e2e", which gives them a network with no route out.');
  }
}
