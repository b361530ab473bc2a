// Generated from contracts/SettlementVault.sol by `npm run build:contracts`. Do not edit.
import type { Hex } from 'viem'

export const vaultAbi = [
  {
    type: 'constructor',
    inputs: [
      { name: 'usdc_', type: 'address', internalType: 'contract IERC20' },
      { name: 'owner_', type: 'address', internalType: 'address' },
      { name: 'operator_', type: 'address', internalType: 'address' },
      { name: 'partners', type: 'address[]', internalType: 'address[]' },
    ],
    stateMutability: 'nonpayable',
  },
  { type: 'function', name: 'acceptOwnership', inputs: [], outputs: [], stateMutability: 'nonpayable' },
  {
    type: 'function',
    name: 'isPartner',
    inputs: [{ name: 'partner', type: 'address', internalType: 'address' }],
    outputs: [{ name: '', type: 'bool', internalType: 'bool' }],
    stateMutability: 'view',
  },
  {
    type: 'function',
    name: 'isSettled',
    inputs: [{ name: 'sequence', type: 'uint256', internalType: 'uint256' }],
    outputs: [{ name: '', type: 'bool', internalType: 'bool' }],
    stateMutability: 'view',
  },
  {
    type: 'function',
    name: 'operator',
    inputs: [],
    outputs: [{ name: '', type: 'address', internalType: 'address' }],
    stateMutability: 'view',
  },
  {
    type: 'function',
    name: 'owner',
    inputs: [],
    outputs: [{ name: '', type: 'address', internalType: 'address' }],
    stateMutability: 'view',
  },
  { type: 'function', name: 'pause', inputs: [], outputs: [], stateMutability: 'nonpayable' },
  {
    type: 'function',
    name: 'paused',
    inputs: [],
    outputs: [{ name: '', type: 'bool', internalType: 'bool' }],
    stateMutability: 'view',
  },
  {
    type: 'function',
    name: 'pendingOwner',
    inputs: [],
    outputs: [{ name: '', type: 'address', internalType: 'address' }],
    stateMutability: 'view',
  },
  { type: 'function', name: 'renounceOwnership', inputs: [], outputs: [], stateMutability: 'pure' },
  {
    type: 'function',
    name: 'sequenceCeiling',
    inputs: [],
    outputs: [{ name: '', type: 'uint256', internalType: 'uint256' }],
    stateMutability: 'view',
  },
  {
    type: 'function',
    name: 'setOperator',
    inputs: [{ name: 'operator_', type: 'address', internalType: 'address' }],
    outputs: [],
    stateMutability: 'nonpayable',
  },
  {
    type: 'function',
    name: 'setPartner',
    inputs: [
      { name: 'partner', type: 'address', internalType: 'address' },
      { name: 'listed', type: 'bool', internalType: 'bool' },
    ],
    outputs: [],
    stateMutability: 'nonpayable',
  },
  {
    type: 'function',
    name: 'settle',
    inputs: [
      { name: 'partner', type: 'address', internalType: 'address' },
      { name: 'payments', type: 'bytes32[]', internalType: 'bytes32[]' },
    ],
    outputs: [],
    stateMutability: 'nonpayable',
  },
  {
    type: 'function',
    name: 'settledWord',
    inputs: [{ name: 'index', type: 'uint256', internalType: 'uint256' }],
    outputs: [{ name: '', type: 'uint256', internalType: 'uint256' }],
    stateMutability: 'view',
  },
  {
    type: 'function',
    name: 'transferOwnership',
    inputs: [{ name: 'newOwner', type: 'address', internalType: 'address' }],
    outputs: [],
    stateMutability: 'nonpayable',
  },
  { type: 'function', name: 'unpause', inputs: [], outputs: [], stateMutability: 'nonpayable' },
  {
    type: 'function',
    name: 'usdc',
    inputs: [],
    outputs: [{ name: '', type: 'address', internalType: 'contract IERC20' }],
    stateMutability: 'view',
  },
  {
    type: 'function',
    name: 'withdraw',
    inputs: [
      { name: 'to', type: 'address', internalType: 'address' },
      { name: 'amount', type: 'uint256', internalType: 'uint256' },
    ],
    outputs: [],
    stateMutability: 'nonpayable',
  },
  {
    type: 'event',
    name: 'OperatorSet',
    inputs: [{ name: 'operator', type: 'address', indexed: true, internalType: 'address' }],
    anonymous: false,
  },
  {
    type: 'event',
    name: 'OwnershipTransferStarted',
    inputs: [
      { name: 'previousOwner', type: 'address', indexed: true, internalType: 'address' },
      { name: 'newOwner', type: 'address', indexed: true, internalType: 'address' },
    ],
    anonymous: false,
  },
  {
    type: 'event',
    name: 'OwnershipTransferred',
    inputs: [
      { name: 'previousOwner', type: 'address', indexed: true, internalType: 'address' },
      { name: 'newOwner', type: 'address', indexed: true, internalType: 'address' },
    ],
    anonymous: false,
  },
  {
    type: 'event',
    name: 'PartnerSet',
    inputs: [
      { name: 'partner', type: 'address', indexed: true, internalType: 'address' },
      { name: 'listed', type: 'bool', indexed: false, internalType: 'bool' },
    ],
    anonymous: false,
  },
  {
    type: 'event',
    name: 'Paused',
    inputs: [{ name: 'account', type: 'address', indexed: false, internalType: 'address' }],
    anonymous: false,
  },
  {
    type: 'event',
    name: 'Settled',
    inputs: [
      { name: 'transferId', type: 'bytes16', indexed: true, internalType: 'bytes16' },
      { name: 'partner', type: 'address', indexed: true, internalType: 'address' },
      { name: 'amount', type: 'uint256', indexed: false, internalType: 'uint256' },
    ],
    anonymous: false,
  },
  {
    type: 'event',
    name: 'Unpaused',
    inputs: [{ name: 'account', type: 'address', indexed: false, internalType: 'address' }],
    anonymous: false,
  },
  {
    type: 'event',
    name: 'Withdrawn',
    inputs: [
      { name: 'to', type: 'address', indexed: true, internalType: 'address' },
      { name: 'amount', type: 'uint256', indexed: false, internalType: 'uint256' },
    ],
    anonymous: false,
  },
  { type: 'error', name: 'AlreadySettled', inputs: [{ name: 'sequence', type: 'uint256', internalType: 'uint256' }] },
  { type: 'error', name: 'EnforcedPause', inputs: [] },
  { type: 'error', name: 'ExpectedPause', inputs: [] },
  { type: 'error', name: 'InvalidPartner', inputs: [{ name: 'partner', type: 'address', internalType: 'address' }] },
  { type: 'error', name: 'InvalidToken', inputs: [{ name: 'token', type: 'address', internalType: 'address' }] },
  { type: 'error', name: 'NotOperator', inputs: [] },
  { type: 'error', name: 'OwnableInvalidOwner', inputs: [{ name: 'owner', type: 'address', internalType: 'address' }] },
  {
    type: 'error',
    name: 'OwnableUnauthorizedAccount',
    inputs: [{ name: 'account', type: 'address', internalType: 'address' }],
  },
  { type: 'error', name: 'OwnershipCannotBeRenounced', inputs: [] },
  { type: 'error', name: 'PartnerNotListed', inputs: [{ name: 'partner', type: 'address', internalType: 'address' }] },
  {
    type: 'error',
    name: 'SafeERC20FailedOperation',
    inputs: [{ name: 'token', type: 'address', internalType: 'address' }],
  },
] as const

export const vaultBytecode: Hex =
  '0x60a060405234801561000f575f5ffd5b5060405161131238038061131283398101604081905261002e9161028a565b826001600160a01b03811661005d57604051631e4fbdf760e01b81525f60048201526024015b60405180910390fd5b610066816100f9565b50836001600160a01b03163b5f0361009c5760405163961c9a4f60e01b81526001600160a01b0385166004820152602401610054565b6001600160a01b0384166080526100b282610115565b5f5b81518110156100ef576100e78282815181106100d2576100d261038e565b6020026020010151600161015e60201b60201c565b6001016100b4565b50505050506103a2565b600180546001600160a01b031916905561011281610203565b50565b600280546001600160a01b0319166001600160a01b0383169081179091556040517f99d737e0adf2c449d71890b86772885ec7959b152ddb265f76325b6e68e105d3905f90a250565b6001600160a01b038216158061017c57506001600160a01b03821630145b156101a557604051631e1c2ff760e01b81526001600160a01b0383166004820152602401610054565b6001600160a01b0382165f81815260036020908152604091829020805460ff191685151590811790915591519182527f7375f95bac6293d612452a70f2cb41dd0e6a983b2e9d1aa5357b49701bf229e0910160405180910390a25050565b5f80546001600160a01b038381166001600160a01b0319831681178455604051919092169283917f8be0079c531659141344cd1fd0a4f28419497f9722a3daafe3b4186f6b6457e09190a35050565b6001600160a01b0381168114610112575f5ffd5b805161027181610252565b919050565b634e487b7160e01b5f52604160045260245ffd5b5f5f5f5f6080858703121561029d575f5ffd5b84516102a881610252565b60208601519094506102b981610252565b60408601519093506102ca81610252565b60608601519092506001600160401b038111156102e5575f5ffd5b8501601f810187136102f5575f5ffd5b80516001600160401b0381111561030e5761030e610276565b604051600582901b90603f8201601f191681016001600160401b038111828210171561033c5761033c610276565b60405291825260208184018101929081018a841115610359575f5ffd5b6020850194505b8385101561037f5761037185610266565b815260209485019401610360565b50969995985093965050505050565b634e487b7160e01b5f52603260045260245ffd5b608051610f4a6103c85f395f818161014d01528181610727015261088a0152610f4a5ff3fe608060405234801561000f575f5ffd5b506004361061012f575f3560e01c806389578228116100ad578063b95b47561161007d578063e30c397811610063578063e30c3978146102fa578063f2fde38b14610318578063f3fef3a31461032b575f5ffd5b8063b95b47561461029f578063dccb1b79146102cc575f5ffd5b8063895782281461023a5780638c0f9aac1461024d5780638da5cb5b1461026f578063b3ab15fb1461028c575f5ffd5b80635c975abb11610102578063785ecb37116100e8578063785ecb37146101f857806379ba50971461022a5780638456cb5914610232575f5ffd5b80635c975abb146101c1578063715018a6146101f0575f5ffd5b806321acf659146101335780633e413bee146101485780633f4ba83a14610199578063570ca735146101a1575b5f5ffd5b610146610141366004610dc6565b61033e565b005b61016f7f000000000000000000000000000000000000000000000000000000000000000081565b60405173ffffffffffffffffffffffffffffffffffffffff90911681526020015b60405180910390f35b610146610354565b60025461016f9073ffffffffffffffffffffffffffffffffffffffff1681565b60015474010000000000000000000000000000000000000000900460ff165b6040519015158152602001610190565b610146610366565b6101e0610206366004610dff565b600881901c5f90815260046020526040902054600160ff9092169190911b16151590565b610146610398565b610146610414565b610146610248366004610e16565b610424565b6101e061025b366004610e97565b60036020525f908152604090205460ff1681565b5f5473ffffffffffffffffffffffffffffffffffffffff1661016f565b61014661029a366004610e97565b610758565b6102be6102ad366004610dff565b60046020525f908152604090205481565b604051908152602001610190565b6002547401000000000000000000000000000000000000000090046bffffffffffffffffffffffff166102be565b60015473ffffffffffffffffffffffffffffffffffffffff1661016f565b610146610326366004610e97565b610769565b610146610339366004610eb7565b610818565b6103466108b1565b6103508282610903565b5050565b61035c6108b1565b610364610a13565b565b6040517f2fab92ca00000000000000000000000000000000000000000000000000000000815260040160405180910390fd5b600154339073ffffffffffffffffffffffffffffffffffffffff168114610408576040517f118cdaa700000000000000000000000000000000000000000000000000000000815273ffffffffffffffffffffffffffffffffffffffff821660048201526024015b60405180910390fd5b61041181610a90565b50565b61041c6108b1565b610364610ac1565b60025473ffffffffffffffffffffffffffffffffffffffff163314610475576040517f7c214f0400000000000000000000000000000000000000000000000000000000815260040160405180910390fd5b61047d610b30565b73ffffffffffffffffffffffffffffffffffffffff83165f9081526003602052604090205460ff166104f3576040517f3f9e71f700000000000000000000000000000000000000000000000000000000815273ffffffffffffffffffffffffffffffffffffffff841660048201526024016103ff565b8015610753575f5f5f600861052b86865f81811061051357610513610edf565b9050602002013565ffffffffffff60509190911c1690565b901c5f818152600460205260408120549192505b85811015610691575f87878381811061055a5761055a610edf565b9050602002013590505f6105798265ffffffffffff60509190911c1690565b905084600882901c146105a8575f9485526004602052604080862094909455600881901c808652939094205492935b600160ff82161b8416156105eb576040517f8fec535e000000000000000000000000000000000000000000000000000000008152600481018290526024016103ff565b600160ff82161b8417935085811115610602578095505b60405169ffffffffffffffffffff8316808252978801979073ffffffffffffffffffffffffffffffffffffffff8c16907fffffffffffffffffffffffffffffffff000000000000000000000000000000008516907fba92f0d2f225ca100b0d2637b04ac88fabf1639846b703715f2035bb3d5cddfb9060200160405180910390a350505080600101905061053f565b505f8281526004602052604090208190556002547401000000000000000000000000000000000000000090046bffffffffffffffffffffffff16831061070d576106dc836001610f0c565b600260146101000a8154816bffffffffffffffffffffffff02191690836bffffffffffffffffffffffff1602179055505b61074e73ffffffffffffffffffffffffffffffffffffffff7f0000000000000000000000000000000000000000000000000000000000000000168886610b85565b505050505b505050565b6107606108b1565b61041181610be0565b6107716108b1565b6001805473ffffffffffffffffffffffffffffffffffffffff83167fffffffffffffffffffffffff000000000000000000000000000000000000000090911681179091556107d35f5473ffffffffffffffffffffffffffffffffffffffff1690565b73ffffffffffffffffffffffffffffffffffffffff167f38d16b8cac22d99fc7c124b9cd0de2d3fa1faef420bfe791d8c362d765e2270060405160405180910390a350565b6108206108b1565b8173ffffffffffffffffffffffffffffffffffffffff167f7084f5476618d8e60b11ef0d7d3f06914655adb8793e28ff7f018d4c76d505d58260405161086891815260200190565b60405180910390a261035073ffffffffffffffffffffffffffffffffffffffff7f0000000000000000000000000000000000000000000000000000000000000000168383610b85565b5f5473ffffffffffffffffffffffffffffffffffffffff163314610364576040517f118cdaa70000000000000000000000000000000000000000000000000000000081523360048201526024016103ff565b73ffffffffffffffffffffffffffffffffffffffff8216158061093b575073ffffffffffffffffffffffffffffffffffffffff821630145b1561098a576040517f1e1c2ff700000000000000000000000000000000000000000000000000000000815273ffffffffffffffffffffffffffffffffffffffff831660048201526024016103ff565b73ffffffffffffffffffffffffffffffffffffffff82165f8181526003602090815260409182902080547fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff001685151590811790915591519182527f7375f95bac6293d612452a70f2cb41dd0e6a983b2e9d1aa5357b49701bf229e0910160405180910390a25050565b610a1b610c4e565b600180547fffffffffffffffffffffff00ffffffffffffffffffffffffffffffffffffffff1690557f5db9ee0a495bf2e6ff9c91a7834c1ba4fdd244a5e8aa4e537bd38aeae4b073aa335b60405173ffffffffffffffffffffffffffffffffffffffff909116815260200160405180910390a1565b600180547fffffffffffffffffffffffff000000000000000000000000000000000000000016905561041181610ca2565b610ac9610b30565b600180547fffffffffffffffffffffff00ffffffffffffffffffffffffffffffffffffffff16740100000000000000000000000000000000000000001790557f62e78cea01bee320cd4e420270b5ea74000d11b0c9f74754ebdbfc544b05a258610a663390565b60015474010000000000000000000000000000000000000000900460ff1615610364576040517fd93c066500000000000000000000000000000000000000000000000000000000815260040160405180910390fd5b610b928383836001610d16565b610753576040517f5274afe700000000000000000000000000000000000000000000000000000000815273ffffffffffffffffffffffffffffffffffffffff841660048201526024016103ff565b600280547fffffffffffffffffffffffff00000000000000000000000000000000000000001673ffffffffffffffffffffffffffffffffffffffff83169081179091556040517f99d737e0adf2c449d71890b86772885ec7959b152ddb265f76325b6e68e105d3905f90a250565b60015474010000000000000000000000000000000000000000900460ff16610364576040517f8dfc202b00000000000000000000000000000000000000000000000000000000815260040160405180910390fd5b5f805473ffffffffffffffffffffffffffffffffffffffff8381167fffffffffffffffffffffffff0000000000000000000000000000000000000000831681178455604051919092169283917f8be0079c531659141344cd1fd0a4f28419497f9722a3daafe3b4186f6b6457e09190a35050565b6040517fa9059cbb000000000000000000000000000000000000000000000000000000005f81815273ffffffffffffffffffffffffffffffffffffffff8616600452602485905291602083604481808b5af1925060015f51148316610d92578383151615610d86573d5f823e3d81fd5b5f873b113d1516831692505b60405250949350505050565b803573ffffffffffffffffffffffffffffffffffffffff81168114610dc1575f5ffd5b919050565b5f5f60408385031215610dd7575f5ffd5b610de083610d9e565b915060208301358015158114610df4575f5ffd5b809150509250929050565b5f60208284031215610e0f575f5ffd5b5035919050565b5f5f5f60408486031215610e28575f5ffd5b610e3184610d9e565b9250602084013567ffffffffffffffff811115610e4c575f5ffd5b8401601f81018613610e5c575f5ffd5b803567ffffffffffffffff811115610e72575f5ffd5b8660208260051b8401011115610e86575f5ffd5b939660209190910195509293505050565b5f60208284031215610ea7575f5ffd5b610eb082610d9e565b9392505050565b5f5f60408385031215610ec8575f5ffd5b610ed183610d9e565b946020939093013593505050565b7f4e487b71000000000000000000000000000000000000000000000000000000005f52603260045260245ffd5b80820180821115610f44577f4e487b71000000000000000000000000000000000000000000000000000000005f52601160045260245ffd5b9291505056'
