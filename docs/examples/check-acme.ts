import { checkRail, type PayoutBuilder, type RailReport, railRules } from 'causeway-gateway'
import { acmeRail } from './acme-rail.ts'

const to =
  (phone: string): PayoutBuilder =>
  (payout) => ({ ...payout, recipient: { ...payout.recipient, account: { phone } } })

export const checkAcme = (sandboxUrl: string, apiKey: string): Promise<RailReport> =>
  checkRail({
    rail: acmeRail(sandboxUrl, apiKey),
    twin: acmeRail(sandboxUrl, apiKey),
    unauthorized: acmeRail(sandboxUrl, 'not-a-key'),
    callbacks: {},
    rules: railRules.mtn_momo,
    // The numbers that Acme's sandbox gives a meaning to.
    payouts: {
      paid: to('+256772000000'),
      rejected: to('+256772000001'),
      pending: to('+256772000002'),
      replyLost: to('+256772000003'),
      failed: to('+256772000004'),
    },
  })
