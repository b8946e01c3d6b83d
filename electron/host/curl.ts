import { sh } from './script';

export const CURL = sh`curl -q -gsS --noproxy '*'`;
