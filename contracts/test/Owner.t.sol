// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {Ownable} from "@openzeppelin/contracts/access/Ownable.sol";
import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {Pausable} from "@openzeppelin/contracts/utils/Pausable.sol";
import {SettlementVault} from "../SettlementVault.sol";
import {FUNDS, OPERATOR, OWNER, PARTNER, STRANGER, VaultFixture, one} from "./VaultFixture.sol";
import {vm} from "./Vm.sol";

contract OwnerTest is VaultFixture {
    function test_NeitherTheOperatorNorTheDeployerHasTheOwnersPowers() public {
        expectNoOwnerPowers(OPERATOR);
        expectNoOwnerPowers(address(this));
    }

    function testFuzz_NobodyElseHasTheOwnersPowers(address caller) public {
        vm.assume(caller != OWNER);
        expectNoOwnerPowers(caller);
    }

    function test_ADelistedPartnerIsNotPaid() public {
        vm.prank(OWNER);
        vault.setPartner(PARTNER, false);
        vm.expectRevert(abi.encodeWithSelector(SettlementVault.PartnerNotListed.selector, PARTNER));
        settle(one(0, 1));
    }

    function test_TheVaultAndTheZeroAddressCannotBePartners() public {
        address[2] memory invalid = [address(vault), address(0)];
        for (uint256 i; i < invalid.length; ++i) {
            vm.expectRevert(abi.encodeWithSelector(SettlementVault.InvalidPartner.selector, invalid[i]));
            vm.prank(OWNER);
            vault.setPartner(invalid[i], true);
        }
    }

    function test_ANewOperatorLocksOutTheOldAndCannotRepeatItsPayments() public {
        settle(one(0, 1));
        vm.prank(OWNER);
        vault.setOperator(STRANGER);
        vm.assertEq(vault.sequenceCeiling(), 1);
        vm.expectRevert(abi.encodeWithSelector(SettlementVault.NotOperator.selector));
        settle(one(1, 1));

        vm.startPrank(STRANGER);
        vault.settle(PARTNER, one(1, 1));
        vm.expectRevert(abi.encodeWithSelector(SettlementVault.AlreadySettled.selector, 0));
        vault.settle(PARTNER, one(0, 1));
    }

    function test_PausingStopsSettlementsButNotWithdrawals() public {
        vm.prank(OWNER);
        vault.pause();
        vm.expectRevert(abi.encodeWithSelector(Pausable.EnforcedPause.selector));
        settle(one(0, 1));

        vm.startPrank(OWNER);
        vault.withdraw(OWNER, FUNDS - 1);
        vault.unpause();
        vm.stopPrank();
        settle(one(0, 1));
        vm.assertEq(usdc.balanceOf(OWNER), FUNDS - 1);

        vm.expectRevert("ERC20: transfer amount exceeds balance");
        settle(one(1, 1));
    }

    function test_OwnershipMovesOnlyWhenAccepted() public {
        vm.prank(OWNER);
        vault.transferOwnership(STRANGER);
        vm.assertEq(vault.owner(), OWNER);
        vm.prank(STRANGER);
        vault.acceptOwnership();
        vm.assertEq(vault.owner(), STRANGER);
        expectNoOwnerPowers(OWNER);
    }

    function test_OwnershipCannotBeRenounced() public {
        vm.expectRevert(abi.encodeWithSelector(SettlementVault.OwnershipCannotBeRenounced.selector));
        vm.prank(OWNER);
        vault.renounceOwnership();
    }

    function test_TheTokenMustBeAContract() public {
        vm.expectRevert(abi.encodeWithSelector(SettlementVault.InvalidToken.selector, STRANGER));
        new SettlementVault(IERC20(STRANGER), OWNER, OPERATOR, new address[](0), 1);
    }

    function expectNoOwnerPowers(address caller) private {
        bytes[8] memory calls = [
            abi.encodeCall(vault.setPartner, (STRANGER, true)),
            abi.encodeCall(vault.setOperator, (STRANGER)),
            abi.encodeCall(vault.setDailyLimit, (1)),
            abi.encodeCall(vault.pause, ()),
            abi.encodeCall(vault.unpause, ()),
            abi.encodeCall(vault.withdraw, (STRANGER, 1)),
            abi.encodeCall(vault.transferOwnership, (STRANGER)),
            abi.encodeCall(vault.acceptOwnership, ())
        ];
        vm.assume(caller != vault.pendingOwner());
        bytes memory refusal = abi.encodeWithSelector(Ownable.OwnableUnauthorizedAccount.selector, caller);
        for (uint256 i; i < calls.length; ++i) {
            vm.prank(caller);
            (bool succeeded, bytes memory reason) = address(vault).call(calls[i]);
            vm.assertEq(succeeded, false);
            vm.assertEq(keccak256(reason), keccak256(refusal));
        }
    }
}
