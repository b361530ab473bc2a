// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {SettlementVault} from "../SettlementVault.sol";
import {Usdc, deployUsdc} from "./Usdc.sol";
import {vm} from "./Vm.sol";

address constant OWNER = address(0xc01d);
address constant OPERATOR = address(0x407);
address constant PARTNER = address(0xacce);
address constant STRANGER = address(0xbad);
uint256 constant FUNDS = 1 << 100;

function payment(bytes16 transferId, uint48 sequence, uint80 amount) pure returns (bytes32) {
    return bytes32(abi.encodePacked(transferId, sequence, amount));
}

function one(uint48 sequence, uint80 amount) pure returns (bytes32[] memory payments) {
    payments = new bytes32[](1);
    payments[0] = payment("transfer", sequence, amount);
}

abstract contract VaultFixture {
    Usdc internal usdc;
    SettlementVault internal vault;

    function setUp() public virtual {
        usdc = deployUsdc(address(this));
        address[] memory partners = new address[](1);
        partners[0] = PARTNER;
        vault = new SettlementVault(usdc, OWNER, OPERATOR, partners, type(uint96).max);
        usdc.mint(address(vault), FUNDS);
    }

    /// @dev Stands for the millions of calls that would take the ceiling this far. It shares slot 2 with the operator.
    function jumpToCeiling(uint48 ceiling) internal {
        vm.store(address(vault), bytes32(uint256(2)), bytes32(uint256(ceiling) << 160 | uint160(OPERATOR)));
        vm.assertEq(vault.sequenceCeiling(), ceiling);
    }

    function settle(bytes32[] memory payments) internal {
        vm.prank(OPERATOR);
        vault.settle(PARTNER, payments);
    }
}
