// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {SettlementVault} from "../SettlementVault.sol";
import {FUNDS, OPERATOR, PARTNER, STRANGER, VaultFixture, one, payment} from "./VaultFixture.sol";
import {Vm, vm} from "./Vm.sol";

contract SettleTest is VaultFixture {
    function testFuzz_EachPaymentIsAnnouncedAndTheTotalIsSentOnce(
        bytes16[4] memory ids,
        uint80[4] memory amounts,
        uint40 first,
        uint8 gap
    ) public {
        bytes32[] memory payments = new bytes32[](4);
        uint256 total;
        for (uint48 i; i < 4; ++i) {
            payments[i] = payment(ids[i], first + i * (uint48(gap) + 1), amounts[i]);
            total += amounts[i];
        }
        jumpToCeiling(first);
        vm.recordLogs();
        settle(payments);

        Vm.Log[] memory logs = vm.getRecordedLogs();
        vm.assertEq(logs.length, 5);
        for (uint256 i; i < 4; ++i) {
            vm.assertEq(logs[i].topics[0], keccak256("Settled(bytes16,address,uint256)"));
            vm.assertEq(logs[i].topics[1], bytes32(ids[i]));
            vm.assertEq(logs[i].topics[2], bytes32(uint256(uint160(PARTNER))));
            vm.assertEq(abi.decode(logs[i].data, (uint256)), amounts[i]);
        }
        vm.assertEq(logs[4].topics[0], IERC20.Transfer.selector);
        vm.assertEq(usdc.balanceOf(PARTNER), total);
    }

    function testFuzz_ASequenceIsPaidOnce(uint48 sequence, uint80 amount, bytes16 otherId, uint80 otherAmount) public {
        jumpToCeiling(sequence);
        settle(one(sequence, amount));
        vm.assertEq(vault.isSettled(sequence), true);
        vm.assertEq(vault.settledWord(sequence >> 8), uint256(1) << (sequence % 256));
        vm.assertEq(vault.sequenceCeiling(), uint256(sequence) + 1);

        bytes32[] memory again = new bytes32[](1);
        again[0] = payment(otherId, sequence, otherAmount);
        expectAlreadySettled(sequence);
        settle(again);
    }

    function testFuzz_ARepeatWithinOneCallPaysNothing(uint48 repeated, uint48 between) public {
        bytes32[] memory payments = new bytes32[](3);
        payments[0] = payment("a", repeated, 1);
        payments[1] = payment("b", between, 1);
        payments[2] = payment("c", repeated, 1);
        expectAlreadySettled(repeated);
        settle(payments);
        vm.assertEq(vault.isSettled(between), false);
    }

    function test_TheLargestSequenceAndAmountStayApart() public {
        jumpToCeiling(type(uint48).max);
        settle(one(type(uint48).max, type(uint80).max));
        vm.assertEq(vault.sequenceCeiling(), 1 << 48);
        vm.assertEq(usdc.balanceOf(PARTNER), type(uint80).max);
        vm.assertEq(vault.operator(), OPERATOR);
    }

    function test_ALateSequenceDoesNotLowerTheCeiling() public {
        settle(one(300, 1));
        settle(one(2, 1));
        vm.assertEq(vault.sequenceCeiling(), 301);
    }

    function test_AnEmptyCallChangesNothing() public {
        settle(new bytes32[](0));
        vm.assertEq(vault.sequenceCeiling(), 0);
        vm.assertEq(usdc.balanceOf(address(vault)), FUNDS);
    }

    function testFuzz_OnlyTheOperatorSettles(address caller) public {
        vm.assume(caller != OPERATOR);
        vm.expectRevert(abi.encodeWithSelector(SettlementVault.NotOperator.selector));
        vm.prank(caller);
        vault.settle(PARTNER, one(0, 1));
    }

    function test_AnUnlistedAddressIsNotPaid() public {
        vm.expectRevert(abi.encodeWithSelector(SettlementVault.PartnerNotListed.selector, STRANGER));
        vm.prank(OPERATOR);
        vault.settle(STRANGER, one(0, 1));
    }

    function test_ABlacklistedPartnerLeavesTheSequenceUnspent() public {
        usdc.blacklist(PARTNER);
        vm.expectRevert("Blacklistable: account is blacklisted");
        settle(one(0, 1));
        vm.assertEq(vault.isSettled(0), false);
    }

    function test_APaymentRefusedWhileUsdcIsPausedGoesThroughAfterwards() public {
        usdc.pause();
        vm.expectRevert("Pausable: paused");
        settle(one(0, 1));
        usdc.unpause();
        settle(one(0, 1));
        vm.assertEq(usdc.balanceOf(PARTNER), 1);
    }

    function expectAlreadySettled(uint256 sequence) private {
        vm.expectRevert(abi.encodeWithSelector(SettlementVault.AlreadySettled.selector, sequence));
    }
}
