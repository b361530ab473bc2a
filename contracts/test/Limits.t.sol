// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {SettlementVault} from "../SettlementVault.sol";
import {FUNDS, OWNER, PARTNER, VaultFixture, one, payment} from "./VaultFixture.sol";
import {vm} from "./Vm.sol";

uint48 constant STEP = 1 << 24;

contract LimitsTest is VaultFixture {
    function test_TheLimitCanBeMetButNotPassed() public {
        setLimit(100);
        settle(one(0, 60));
        expectExceeded(41, 40);
        settle(one(1, 41));
        settle(one(1, 40));
        vm.assertEq(vault.leftToday(), 0);
        vm.assertEq(usdc.balanceOf(PARTNER), 100);
    }

    function test_ACallsPaymentsCountTogether() public {
        setLimit(100);
        bytes32[] memory payments = new bytes32[](2);
        payments[0] = payment("a", 0, 51);
        payments[1] = payment("b", 1, 50);
        expectExceeded(101, 100);
        settle(payments);
        vm.assertEq(vault.isSettled(0), false);
    }

    function test_TheLimitStartsAgainAtMidnightAndDoesNotAccrue() public {
        setLimit(100);
        vm.warp(20_000 days);
        settle(one(0, 100));
        vm.warp(20_001 days - 1);
        vm.assertEq(vault.leftToday(), 0);
        vm.warp(20_001 days);
        vm.assertEq(vault.leftToday(), 100);
        vm.warp(20_009 days);
        expectExceeded(101, 100);
        settle(one(1, 101));
    }

    function test_ChangingTheLimitDoesNotForgetTheDay() public {
        settle(one(0, 100));
        setLimit(30);
        expectExceeded(1, 0);
        settle(one(1, 1));
        setLimit(130);
        vm.assertEq(vault.leftToday(), 30);
    }

    function test_TheLimitDoesNotBindTheOwner() public {
        setLimit(0);
        vm.prank(OWNER);
        vault.withdraw(OWNER, FUNDS);
        vm.assertEq(usdc.balanceOf(OWNER), FUNDS);
    }

    function testFuzz_OneCallMovesTheCeilingByAStepAtMost(uint40 ceiling) public {
        jumpToCeiling(ceiling);
        expectTooHigh(ceiling + STEP);
        settle(one(ceiling + STEP, 0));
        settle(one(ceiling + STEP - 1, 0));
        vm.assertEq(vault.sequenceCeiling(), ceiling + STEP);
    }

    function test_StepsWithinOneCallDoNotAddUp() public {
        bytes32[] memory payments = new bytes32[](2);
        payments[0] = payment("a", STEP - 1, 0);
        payments[1] = payment("b", 2 * STEP - 2, 0);
        expectTooHigh(2 * STEP - 2);
        settle(payments);
    }

    function setLimit(uint96 limit) private {
        vm.prank(OWNER);
        vault.setDailyLimit(limit);
    }

    function expectExceeded(uint256 amount, uint256 left) private {
        vm.expectRevert(abi.encodeWithSelector(SettlementVault.DailyLimitExceeded.selector, amount, left));
    }

    function expectTooHigh(uint256 sequence) private {
        vm.expectRevert(abi.encodeWithSelector(SettlementVault.SequenceTooHigh.selector, sequence));
    }
}
